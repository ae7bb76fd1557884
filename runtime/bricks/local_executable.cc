module;

#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.runtime.bricks.local_executable;

import morpho.graph.arguments;
import morpho.graph.elementwise;
import morpho.graph.transforms;
import morpho.runtime.kernels.sweep_kernels;

namespace morpho::runtime {
namespace {

// Its inputs are the signal and the spectrum.
absl::StatusOr<graph::Graph> GraphOf(const plan::Local& local) {
  const plan::Description& forward = local.description;
  const bool real = forward.kind != plan::Kind::kComplex;
  const plan::Spectrum& filter = *local.spectrum;
  graph::Graph graph;
  MORPHO_ASSIGN_OR_RETURN(
      int x, graph::AddInput(
                 graph, forward.stored_shapes.input,
                 {forward.input_scalar.value(), !real, forward.strides.input}));
  MORPHO_ASSIGN_OR_RETURN(
      int spectrum,
      graph::AddInput(graph, forward.stored_shapes.output,
                      {filter.scalar, !filter.real, filter.strides}));
  const graph::Type type = graph::TypeOf(forward.scalar);
  MORPHO_ASSIGN_OR_RETURN(x, graph::Cast(graph, x, type, !real));
  MORPHO_ASSIGN_OR_RETURN(spectrum,
                          graph::Cast(graph, spectrum, type, !filter.real));
  const auto transformed = [&](const plan::Description& description,
                               bool backward) -> absl::StatusOr<int> {
    if (description.axes.empty()) return x;
    return graph::AddTransform(graph, x, description, backward, 1);
  };
  MORPHO_ASSIGN_OR_RETURN(x, transformed(forward, /*backward=*/false));
  MORPHO_ASSIGN_OR_RETURN(
      const int scaled,
      graph::Apply(graph, graph::Op::kMultiply,
                   {spectrum, graph::AddConstant(graph, local.scale, type)}));
  MORPHO_ASSIGN_OR_RETURN(
      x, graph::Apply(graph, graph::Op::kMultiply, {x, scaled}));
  MORPHO_ASSIGN_OR_RETURN(
      x, transformed(plan::InverseOf(forward), /*backward=*/true));
  MORPHO_RETURN_IF_ERROR(graph::AddOutput(
      graph, x, {forward.scalar, !real, forward.strides.output}));
  return graph;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Executable>> ExecutableOf(
    Device& device, const plan::Local& local, Planner plan) {
  if (local.spectrum == nullptr) {
    MORPHO_ASSIGN_OR_RETURN(const plan::Problem problem,
                            plan::MakeProblem(local.description));
    return plan(device, problem);
  }
  MORPHO_ASSIGN_OR_RETURN(const graph::Graph graph, GraphOf(local));
  MORPHO_ASSIGN_OR_RETURN(graph::Schedule schedule,
                          ScheduleFor(graph, device.target()));
  auto executable =
      std::make_shared<const Executable>(device, std::move(schedule));
  MORPHO_RETURN_IF_ERROR(executable->Prepare());
  return executable;
}

bool AreAlike(const plan::Local& one, const plan::Local& other) {
  if (one.description != other.description) return false;
  if (one.spectrum == nullptr || other.spectrum == nullptr)
    return one.spectrum == other.spectrum;
  return one.spectrum->strides == other.spectrum->strides;
}

}  // namespace morpho::runtime
