#include "morpho/graph.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <new>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"

import morpho.api.translation;
import morpho.graph.arguments;
import morpho.graph.convolution;
import morpho.graph.elementwise;
import morpho.graph.transforms;
import morpho.graph.views;
import morpho.runtime;
import morpho.runtime.graph_executable;

namespace morpho {
namespace {

static_assert(static_cast<int>(graph::Op::kWhere) -
                  static_cast<int>(graph::Op::kNegate) ==
              static_cast<int>(Operation::kWhere));

template <typename Enumeration>
absl::Status CheckRange(std::string_view name, Enumeration value,
                        Enumeration last) {
  return static_cast<unsigned>(value) <= static_cast<unsigned>(last)
             ? absl::OkStatus()
             : Invalid("there is no ", name, " number ",
                       static_cast<int>(value));
}

absl::StatusOr<graph::Layout> LayoutOf(const ArrayLayout& layout) {
  using enum plan::Scalar;
  constexpr plan::Scalar kScalars[] = {kSingle,   kDouble, kHalf,
                                       kBFloat16, kInt8,   kInt16};
  MORPHO_RETURN_IF_ERROR(
      CheckRange("storage", layout.storage, Storage::kInt16));
  MORPHO_RETURN_IF_ERROR(CheckRange("domain", layout.domain, Domain::kReal));
  return graph::Layout{kScalars[static_cast<int>(layout.storage)],
                       layout.domain == Domain::kComplex, layout.strides};
}

// `transform` of an array of `shape`, as a plan would have it.
absl::StatusOr<plan::Description> DescriptionOf(const Transform& transform,
                                                const graph::Shape& shape) {
  MORPHO_ASSIGN_OR_RETURN(
      const std::vector<int> axes,
      plan::TransformedAxes(transform.axes, std::ssize(shape)));
  if (axes.empty()) return Invalid("the array has no axis");
  for (const auto* list : {&transform.lengths, &transform.keep,
                           &transform.input_first, &transform.output_first}) {
    if (!list->empty() && list->size() != axes.size())
      return Invalid("a list has ", list->size(), " numbers for ", axes.size(),
                     " axes");
  }
  if (transform.bases.size() > 1 && transform.bases.size() != axes.size())
    return Invalid("there are ", transform.bases.size(), " bases for ",
                   axes.size(), " axes");
  const auto spread = [&](graph::Shape whole,
                          const std::vector<int64_t>& list) {
    for (size_t index = 0; index < list.size(); ++index)
      whole[axes[index]] = list[index];
    return whole;
  };
  const bool halves =
      transform.domain == Domain::kReal && transform.bases.empty();
  const bool forward = transform.direction == Direction::kForward;
  Problem problem = {.shape = spread(shape, transform.lengths),
                     .axes = axes,
                     .precision = Precision::kF64,
                     .domain = transform.domain,
                     .direction = transform.direction,
                     .bases = transform.bases};
  if (halves && !forward && transform.lengths.empty())
    problem.shape[axes.back()] = 2 * (shape[axes.back()] - 1);
  graph::Shape result = problem.shape;
  if (halves && forward) result[axes.back()] = result[axes.back()] / 2 + 1;
  for (const int axis : axes) {
    if (problem.shape[axis] < 1)
      return Invalid("axis ", axis, " has the length ", problem.shape[axis]);
  }
  MORPHO_ASSIGN_OR_RETURN(plan::Description description,
                          api::DescriptionOf(problem));
  description.stored_shapes.output = spread(result, transform.keep);
  description.firsts = {
      spread(graph::Shape(shape.size()), transform.input_first),
      spread(graph::Shape(shape.size()), transform.output_first)};
  return description;
}

// The inverse `transform` of `x`, divided by its length.
Expression Normalised(const Expression& x, Transform transform) {
  if (const absl::StatusOr<plan::Description> description =
          DescriptionOf(transform, x.shape());
      description.ok()) {
    for (const int axis : description->axes)
      transform.scale /= static_cast<double>(description->shape[axis]);
  }
  return x.Transformed(transform);
}

using Nodes = std::vector<int>;

}  // namespace

struct Expression::State {
  graph::Graph graph;
  absl::Status status;
};

Expression::Expression(std::shared_ptr<State> state,
                       const absl::StatusOr<int>& node)
    : state_(std::move(state)),
      node_(node.value_or(0)),
      status_(node.status()) {}

template <typename Add>
Expression Expression::From(const std::vector<Expression>& operands, Add add) {
  std::shared_ptr<State> state;
  for (const Expression& operand : operands) {
    if (!operand.status_.ok()) return operand;
    if (state == nullptr) state = operand.state_;
    if (operand.state_ != nullptr && operand.state_ != state)
      return {state, Invalid("the operands are of different graphs")};
  }
  if (state == nullptr) return {state, Invalid("no operand is of a graph")};
  Nodes nodes;
  nodes.reserve(operands.size());
  for (const Expression& operand : operands)
    nodes.push_back(operand.state_ != nullptr
                        ? operand.node_
                        : graph::AddConstant(state->graph, operand.number_));
  return {state, add(state->graph, nodes)};
}

Expression Expression::Of(Operation operation,
                          const std::vector<Expression>& operands) {
  return From(
      operands,
      [&](graph::Graph& graph, const Nodes& nodes) -> absl::StatusOr<int> {
        MORPHO_RETURN_IF_ERROR(
            CheckRange("operation", operation, Operation::kWhere));
        return graph::Apply(
            graph,
            static_cast<graph::Op>(static_cast<int>(graph::Op::kNegate) +
                                   static_cast<int>(operation)),
            nodes);
      });
}

Expression Expression::Concatenated(const std::vector<Expression>& parts,
                                    int axis) {
  return From(parts, [&](graph::Graph& graph, const Nodes& nodes) {
    return graph::Concatenate(graph, nodes, axis);
  });
}

Expression Expression::Stacked(const std::vector<Expression>& parts, int axis) {
  return From(parts, [&](graph::Graph& graph, const Nodes& nodes) {
    return graph::Stack(graph, nodes, axis);
  });
}

std::vector<int64_t> Expression::shape() const {
  return state_ != nullptr && status_.ok() ? state_->graph[node_].shape
                                           : graph::Shape();
}

bool Expression::is_complex() const {
  return state_ != nullptr && status_.ok() ? state_->graph[node_].complex
                                           : number_.imag() != 0;
}

Expression Expression::Transformed(const Transform& transform) const {
  return From(
      {*this}, [&](graph::Graph& graph, const Nodes&) -> absl::StatusOr<int> {
        const absl::StatusOr<plan::Description> description =
            DescriptionOf(transform, shape());
        if (!description.ok())
          return Invalid("transform: ", description.status().message());
        return graph::AddTransform(graph, node_, *description,
                                   transform.direction == Direction::kInverse,
                                   transform.scale);
      });
}

Expression Expression::Convolved(const Expression& filter, ConvolutionMode mode,
                                 const std::vector<int>& axes,
                                 bool correlates) const {
  return From(
      {*this, filter},
      [&](graph::Graph& graph, const Nodes& nodes) -> absl::StatusOr<int> {
        MORPHO_RETURN_IF_ERROR(
            CheckRange("mode", mode, ConvolutionMode::kCircular));
        MORPHO_ASSIGN_OR_RETURN(
            const std::vector<int> checked,
            plan::TransformedAxes(axes, graph[nodes[0]].rank()));
        if (checked.empty()) return Invalid("convolution: there is no axis");
        return graph::AddConvolution(graph, nodes[0], nodes[1], checked,
                                     static_cast<graph::Mode>(mode),
                                     correlates);
      });
}

Expression Expression::Sliced(int axis, int64_t first, int64_t count,
                              int64_t step, Boundary boundary) const {
  return From({*this},
              [&](graph::Graph& graph, const Nodes&) -> absl::StatusOr<int> {
                MORPHO_RETURN_IF_ERROR(
                    CheckRange("boundary", boundary, Boundary::kReflect));
                return graph::Slice(graph, node_, axis, first, step, count,
                                    static_cast<graph::Boundary>(boundary));
              });
}

Expression Expression::operator[](int64_t index) const {
  std::vector<int> others(std::max<size_t>(shape().size(), 1) - 1);
  std::iota(others.begin(), others.end(), 1);
  return Sliced(0, index, 1).Arranged(others);
}

Expression Expression::Arranged(const std::vector<int>& axes) const {
  return From({*this}, [&](graph::Graph& graph, const Nodes&) {
    return graph::Arrange(graph, node_, axes);
  });
}

Expression Expression::Framed(int axis, int64_t length, int64_t hop) const {
  return From({*this}, [&](graph::Graph& graph, const Nodes&) {
    return graph::Frames(graph, node_, axis, length, hop);
  });
}

Expression Expression::OverlapAdded(int axis, int64_t hop) const {
  return From({*this}, [&](graph::Graph& graph, const Nodes&) {
    return graph::OverlapAdd(graph, node_, axis, hop);
  });
}

Expression Expression::Summed(const std::vector<int>& axes, bool keeps) const {
  return From({*this}, [&](graph::Graph& graph, const Nodes&) {
    return graph::Sum(graph, node_, axes, keeps);
  });
}

Expression Expression::Banded(int axis, int64_t rows,
                              const std::vector<double>& matrix) const {
  return From({*this}, [&](graph::Graph& graph, const Nodes&) {
    return graph::Banded(graph, node_, axis, rows, matrix);
  });
}

Expression Fft(const Expression& x, const std::vector<int>& axes) {
  return x.Transformed({axes});
}

Expression Ifft(const Expression& x, const std::vector<int>& axes) {
  return Normalised(x, {axes, Domain::kComplex, Direction::kInverse});
}

Expression Rfft(const Expression& x, const std::vector<int>& axes) {
  return x.Transformed({axes, Domain::kReal});
}

Expression Irfft(const Expression& x, const std::vector<int>& axes,
                 const std::vector<int64_t>& lengths) {
  return Normalised(x, {.axes = axes,
                        .domain = Domain::kReal,
                        .direction = Direction::kInverse,
                        .lengths = lengths});
}

Graph::Graph() : state_(std::make_shared<Expression::State>()) {}

Expression Graph::Input(const std::vector<int64_t>& shape,
                        const ArrayLayout& layout) {
  const absl::StatusOr<graph::Layout> checked = LayoutOf(layout);
  return {state_, checked.ok() ? graph::AddInput(state_->graph, shape, *checked)
                               : checked.status()};
}

Expression Graph::Scalar() { return {state_, graph::AddScalar(state_->graph)}; }

Expression Graph::Table(const std::vector<int64_t>& shape,
                        const std::vector<double>& numbers, Domain domain) {
  const absl::Status status = CheckRange("domain", domain, Domain::kReal);
  return {state_, status.ok()
                      ? graph::AddTable(state_->graph, shape,
                                        domain == Domain::kComplex, numbers)
                      : status};
}

Expression Graph::Indices(int64_t count) {
  return {state_, graph::AddIndex(state_->graph, count)};
}

Expression Graph::Frequencies(int64_t count) {
  const Expression indices = Indices(count);
  return Where(2 * indices < static_cast<double>(count), indices,
               indices - static_cast<double>(count));
}

void Graph::Output(const Expression& result, const ArrayLayout& layout) {
  state_->status.Update(
      Expression::From(
          {result, Expression(state_, 0)},
          [&](graph::Graph& graph, const Nodes& nodes) -> absl::StatusOr<int> {
            MORPHO_ASSIGN_OR_RETURN(const graph::Layout checked,
                                    LayoutOf(layout));
            MORPHO_RETURN_IF_ERROR(
                graph::AddOutput(graph, nodes.front(), checked));
            return nodes.front();
          })
          .status());
}

absl::Status Graph::status() const { return state_->status; }

struct GraphPlan::State {
  std::unique_ptr<const runtime::GraphExecutable> executable;
};

GraphPlan::GraphPlan(std::shared_ptr<const State> state)
    : state_(std::move(state)) {}

absl::StatusOr<GraphPlan> GraphPlan::Create(const Graph& graph) try {
  MORPHO_RETURN_IF_ERROR(graph.status());
  if (graph.state_->graph.outputs.empty())
    return Invalid("the graph has no output");
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, runtime::DefaultDevice());
  MORPHO_ASSIGN_OR_RETURN(auto executable, runtime::GraphExecutable::Create(
                                               *device, graph.state_->graph));
  return GraphPlan(std::make_shared<State>(std::move(executable)));
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError("the host has too little memory to plan");
}

size_t GraphPlan::work_bytes() const {
  return state_->executable->schedule().work_bytes;
}

int GraphPlan::passes() const {
  return graph::CountPasses(state_->executable->schedule());
}

absl::Status GraphPlan::Execute(const std::vector<const void*>& inputs,
                                const std::vector<void*>& outputs,
                                const std::vector<double>& scalars,
                                const Execution& execution) const try {
  return state_->executable->Execute({inputs, outputs, scalars,
                                      execution.stream, execution.work,
                                      static_cast<int64_t>(std::min<size_t>(
                                          execution.work_bytes, INT64_MAX))});
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError("the host has too little memory");
}

std::string GraphPlan::Describe() const {
  return state_->executable->Describe();
}

}  // namespace morpho
