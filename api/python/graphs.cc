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
import morpho.api.python.captured;
import morpho.graph.adjoint;
import morpho.graph.arguments;
import morpho.graph.elementwise;
import morpho.graph.transforms;
import morpho.graph.views;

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

}  // namespace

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
  for (Op op = Op::kNegate; op != Op::kCast;
       op = static_cast<Op>(static_cast<int>(op) + 1)) {
    if (graph::NameOf(op) == name)
      return graph::Apply(graph, op, std::move(operands));
  }
  return Invalid("there is no operation '", name, "'");
}

absl::StatusOr<std::shared_ptr<Fused>> Fused::Create(graph::Graph graph,
                                                     const Place& place) {
  auto fused = std::make_shared<Fused>();
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, DeviceFor(place));
  MORPHO_ASSIGN_OR_RETURN(fused->executable_,
                          api::ExecutableFor(*device, graph));
  fused->graph_ = std::move(graph);
  fused->place_ = place;
  return fused;
}

absl::StatusOr<std::shared_ptr<Fused>> Fused::Adjoint(
    std::span<const std::optional<Array>> gradients,
    std::span<const int> wanted) const {
  std::vector<std::optional<graph::Layout>> layouts;
  for (const std::optional<Array>& gradient : gradients)
    layouts.push_back(gradient ? std::optional(LayoutOf(*gradient))
                               : std::nullopt);
  MORPHO_ASSIGN_OR_RETURN(graph::Graph adjoint,
                          graph::AdjointOf(graph_, layouts, wanted));
  return Create(std::move(adjoint), place_);
}

std::vector<int> Fused::Dependents(int input) const {
  const std::vector<bool> depends = graph::Dependents(graph_, {&input, 1});
  std::vector<int> outputs;
  for (int output = 0; output < std::ssize(graph_.outputs); ++output) {
    if (depends[graph_.outputs[output].node]) outputs.push_back(output);
  }
  return outputs;
}

Array Fused::ArrayOf(const graph::Argument& argument) const {
  return {graph_[argument.node].shape,
          argument.layout.strides,
          {argument.layout.scalar, argument.layout.complex}};
}

std::vector<Array> Fused::outputs() const {
  std::vector<Array> arrays;
  arrays.reserve(graph_.outputs.size());
  for (const graph::Argument& output : graph_.outputs)
    arrays.push_back(ArrayOf(output));
  return arrays;
}

absl::Status Fused::Enqueue(const Addresses& addresses, void* work,
                            runtime::Stream stream) const {
  MORPHO_RETURN_IF_ERROR(
      KeepIfCaptured(executable_->device(), stream, shared_from_this()));
  const std::vector<const void*> inputs(addresses.inputs.begin(),
                                        addresses.inputs.end());
  const std::vector<void*> outputs(addresses.outputs.begin(),
                                   addresses.outputs.end());
  return executable_->Execute({inputs, outputs, addresses.scalars, stream, work,
                               executable_->schedule().work_bytes});
}

absl::Status Fused::RunOnHost(Addresses addresses) const {
  runtime::Device& device = executable_->device();
  if (device.is_simulated()) return Enqueue(addresses, nullptr, nullptr);
  std::vector<runtime::Memory> memory;
  for (size_t index = 0; index < graph_.inputs.size(); ++index) {
    const Array input = ArrayOf(graph_.inputs[index]);
    if (input.empty()) continue;
    MORPHO_ASSIGN_OR_RETURN(memory.emplace_back(),
                            Upload(device, input, addresses.inputs[index]));
  }
  const std::vector<Array> arrays = outputs();
  const std::vector<std::byte*> results = addresses.outputs;
  for (size_t index = 0; index < arrays.size(); ++index) {
    if (arrays[index].empty()) continue;
    MORPHO_ASSIGN_OR_RETURN(memory.emplace_back(),
                            device.Allocate(SpanOf(arrays[index]).end));
    addresses.outputs[index] = memory.back().get();
  }
  MORPHO_RETURN_IF_ERROR(Enqueue(addresses, nullptr, nullptr));
  MORPHO_RETURN_IF_ERROR(device.Synchronize(nullptr));
  for (size_t index = 0; index < arrays.size(); ++index) {
    if (!arrays[index].empty())
      MORPHO_RETURN_IF_ERROR(device.Download(
          results[index], addresses.outputs[index], SpanOf(arrays[index]).end));
  }
  return absl::OkStatus();
}

}  // namespace morpho::python
