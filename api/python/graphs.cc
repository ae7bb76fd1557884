module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.api.python.graphs;

import morpho.api.cpp.shared_plans;
import morpho.base.parallel;
import morpho.graph.adjoint;
import morpho.graph.arguments;
import morpho.graph.elementwise;
import morpho.graph.saving;
import morpho.graph.transforms;
import morpho.graph.views;
import morpho.runtime;

namespace morpho::python {
namespace {

using graph::Op;

graph::Layout LayoutOf(const Array& array) {
  return {array.type.scalar, array.type.complex, array.strides};
}

absl::StatusOr<int> Windowed(graph::Graph& graph, int x,
                             const plan::Description& description) {
  const int axis = description.window_axis;
  const bool halved = description.kind == plan::Kind::kComplexToReal;
  const int64_t read =
      std::min(graph[x].shape[axis], halved ? description.shape[axis] / 2 + 1
                                            : description.shape[axis]);
  if (std::ssize(description.window) != read)
    return Invalid("the window has ", description.window.size(),
                   " weights for the ", read,
                   " elements that are read along axis ", axis);
  graph::Shape shape(graph[x].rank() - axis, 1);
  shape.front() = read;
  MORPHO_ASSIGN_OR_RETURN(
      const int weights,
      graph::AddTable(graph, shape, graph[x].type, false, description.window));
  MORPHO_ASSIGN_OR_RETURN(x, graph::Slice(graph, x, axis, 0, 1, read));
  return graph::Apply(graph, Op::kMultiply, {x, weights});
}

absl::StatusOr<std::shared_ptr<Operation>> OperationOf(
    absl::StatusOr<graph::Graph> made, runtime::Device& device) {
  auto operation = std::make_shared<Operation>();
  MORPHO_ASSIGN_OR_RETURN(operation->graph, std::move(made));
  const graph::Graph& graph = operation->graph;
  for (const auto& [arguments, arrays] :
       {std::pair(&graph.inputs, &operation->inputs),
        std::pair(&graph.outputs, &operation->outputs)}) {
    for (const auto& [node, layout] : *arguments)
      arrays->push_back(
          {graph[node].shape, layout.strides, {layout.scalar, layout.complex}});
  }
  MORPHO_RETURN_IF_ERROR(operation->Take(api::ExecutableFor(device, graph)));
  return operation;
}

}  // namespace

std::vector<std::optional<graph::Layout>> LayoutsOf(
    std::span<const std::optional<Array>> arrays) {
  std::vector<std::optional<graph::Layout>> layouts;
  layouts.reserve(arrays.size());
  for (const std::optional<Array>& array : arrays)
    layouts.push_back(array ? std::optional(LayoutOf(*array)) : std::nullopt);
  return layouts;
}

absl::StatusOr<int> AddInput(graph::Graph& graph, const Array& array) {
  MORPHO_ASSIGN_OR_RETURN(const int input,
                          graph::AddInput(graph, array.shape, LayoutOf(array)));
  return array.conjugated ? graph::Apply(graph, Op::kConjugate, {input})
                          : input;
}

absl::StatusOr<int> AddTransform(graph::Graph& graph, int x,
                                 const Transform& transform) {
  const graph::Shape shape = graph[x].shape;
  MORPHO_ASSIGN_OR_RETURN(
      const Statement statement,
      StatementOf(transform, {shape,
                              plan::PackedStrides(shape),
                              {plan::Scalar::kDouble, graph[x].complex}}));
  const plan::Description& description = statement.description;
  if (description.axes.empty()) return x;
  // A centred input is cropped at both ends.
  for (const int axis : description.axes) {
    const int64_t read = description.stored_shapes.input[axis];
    MORPHO_ASSIGN_OR_RETURN(
        x, graph::Slice(graph, x, axis, shape[axis] / 2 - read / 2, 1, read));
  }
  if (!description.window.empty()) {
    MORPHO_ASSIGN_OR_RETURN(x, Windowed(graph, x, description));
  }
  const bool hermitian = transform.family == "hermitian";
  if (hermitian) {
    MORPHO_ASSIGN_OR_RETURN(x, graph::Apply(graph, Op::kConjugate, {x}));
  }
  MORPHO_ASSIGN_OR_RETURN(
      x, graph::AddTransform(graph, x, description, transform.inverse,
                             statement.scale));
  if (description.measure == plan::Measure::kNone)
    return hermitian ? graph::Apply(graph, Op::kConjugate, {x}) : x;
  if (plan::IsReal(description.kind, plan::Side::kOutput))
    return Invalid(
        "magnitude and power are for a complex result, and this one is real");
  return graph::Apply(
      graph,
      description.measure == plan::Measure::kPower ? Op::kNorm : Op::kAbsolute,
      {x});
}

absl::StatusOr<int> Apply(graph::Graph& graph, std::string_view name,
                          std::vector<int> operands) {
  for (Op op = Op::kNegate; op <= Op::kDetach;
       op = static_cast<Op>(static_cast<int>(op) + 1)) {
    if (graph::NameOf(op) == name)
      return graph::Apply(graph, op, std::move(operands));
  }
  return Invalid("there is no operation '", name, "'");
}

absl::StatusOr<std::shared_ptr<Operation>> Prepare(const graph::Graph& graph,
                                                   std::span<const int> wanted,
                                                   runtime::Device& device) {
  const auto gradients = graph::PackedGradients(graph, wanted);
  if (absl::c_count(gradients, std::nullopt) == std::ssize(gradients))
    return OperationOf(graph, device);
  std::vector<int> saved = graph::NodesToSave(graph, wanted, device.target());
  const absl::StatusOr<graph::Graph> graphs[] = {
      graph::Saving(graph, saved),
      graph::AdjointOf(graph, gradients, wanted, saved)};
  absl::StatusOr<std::shared_ptr<Operation>> made[2];
  ParallelFor(2, [&](int64_t index) {
    made[index] = OperationOf(graphs[index], device);
  });
  MORPHO_ASSIGN_OR_RETURN(std::shared_ptr<Operation> forward, made[0]);
  forward->graph = graph;
  forward->saved = std::move(saved);
  // Its error is raised if it is ever asked for.
  forward->adjoint = made[1].value_or(nullptr);
  return forward;
}

absl::StatusOr<std::shared_ptr<Operation>> AdjointOf(
    const Operation& operation, std::span<const std::optional<Array>> gradients,
    std::span<const int> wanted, bool uses_saved) {
  return OperationOf(
      graph::AdjointOf(operation.graph, LayoutsOf(gradients), wanted,
                       uses_saved ? operation.saved : std::span<const int>()),
      operation.executable->device());
}

std::vector<int> Dependents(const graph::Graph& graph, int input) {
  const std::vector<bool> depends = graph::Dependents(graph, {&input, 1});
  std::vector<int> outputs;
  for (int output = 0; output < std::ssize(graph.outputs); ++output) {
    if (depends[graph.outputs[output].node]) outputs.push_back(output);
  }
  return outputs;
}

}  // namespace morpho::python
