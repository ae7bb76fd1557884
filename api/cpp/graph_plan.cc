#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho/fft.h"
#include "morpho/graph.h"

import morpho.api.cpp.recording;
import morpho.api.cpp.shared_plans;
import morpho.api.translation;
import morpho.graph.adjoint;
import morpho.runtime;

#include "api/cpp/graph_state.h"

namespace morpho {

struct GraphPlan::State {
  graph::Graph graph;
  assign::Strategy strategy;
  int64_t work_limit;
  std::shared_ptr<const runtime::Executable> executable = {};

  // `state` has all but its executable.
  static absl::StatusOr<GraphPlan> PlanOf(runtime::Device& device,
                                          State state) {
    MORPHO_ASSIGN_OR_RETURN(
        state.executable, api::ExecutableFor(device, state.graph,
                                             state.strategy, state.work_limit));
    return GraphPlan(std::make_shared<State>(std::move(state)));
  }
};

GraphPlan::GraphPlan(std::shared_ptr<const State> state)
    : state_(std::move(state)) {}

absl::StatusOr<GraphPlan> GraphPlan::Create(const Graph& graph) {
  return Create(graph, Strategy::kBalance);
}

absl::StatusOr<GraphPlan> GraphPlan::Create(
    const Graph& graph, Strategy strategy,
    std::optional<size_t> work_limit) try {
  MORPHO_RETURN_IF_ERROR(
      CheckRange("strategy", strategy, Strategy::kMaxFusion));
  MORPHO_RETURN_IF_ERROR(graph.status());
  if (graph.state_->recording.graph().outputs.empty())
    return Invalid("the graph has no output");
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, runtime::DefaultDevice());
  return State::PlanOf(
      *device,
      {graph.state_->recording.graph(), api::StrategyOf({.strategy = strategy}),
       static_cast<int64_t>(std::min<size_t>(work_limit.value_or(SIZE_MAX),
                                             plan::kNoWorkLimit))});
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError("the host has too little memory to plan");
}

absl::StatusOr<GraphPlan> GraphPlan::Gradient(
    const std::vector<int>& inputs) const try {
  const graph::Graph& graph = state_->graph;
  if (inputs.empty()) return Invalid("no input's gradient is asked for");
  for (const int input : inputs) {
    if (input < 0 || input >= std::ssize(graph.inputs))
      return Invalid("the graph has no input ", input);
    if (plan::IsIntegral(graph.inputs[input].layout.scalar))
      return Invalid("input ", input, " has integers, and so no gradient");
  }
  std::vector<std::optional<graph::Layout>> gradients;
  gradients.reserve(graph.outputs.size());
  for (const auto& [node, layout] : graph.outputs)
    gradients.push_back(
        plan::IsIntegral(layout.scalar) ? std::nullopt : std::optional(layout));
  MORPHO_ASSIGN_OR_RETURN(graph::Graph adjoint,
                          graph::AdjointOf(graph, gradients, inputs));
  return State::PlanOf(
      state_->executable->device(),
      {std::move(adjoint), state_->strategy, state_->work_limit});
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError("the host has too little memory to plan");
}

size_t GraphPlan::work_bytes() const {
  return state_->executable->work_bytes();
}

int GraphPlan::passes() const {
  return graph::CountPasses(state_->executable->schedule());
}

absl::Status GraphPlan::Execute(const std::vector<const void*>& inputs,
                                const std::vector<void*>& outputs,
                                const std::vector<double>& scalars,
                                const Execution& execution) const try {
  const graph::Graph& graph = state_->graph;
  if (inputs.size() != graph.inputs.size() ||
      outputs.size() != graph.outputs.size() ||
      std::ssize(scalars) != graph.scalars)
    return Invalid("the graph has ", graph.inputs.size(), " inputs, ",
                   graph.outputs.size(), " outputs and ", graph.scalars,
                   " scalars, but is given ", inputs.size(), ", ",
                   outputs.size(), " and ", scalars.size());
  runtime::Arguments arguments =
      api::ArgumentsOf(nullptr, 0, nullptr, 0, execution);
  arguments.input.assign(inputs.begin(), inputs.end());
  arguments.output.assign(outputs.begin(), outputs.end());
  arguments.scalars = scalars;
  return api::Execute("GraphPlan::Execute", *state_->executable, arguments);
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError("the host has too little memory");
}

std::string GraphPlan::Describe() const {
  return api::Describe(state_->executable.get());
}

absl::Status GraphPlan::Precompile() const {
  return api::Precompile(*state_->executable);
}

}  // namespace morpho
