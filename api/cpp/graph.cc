#include "morpho/graph.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"

import morpho.api.cpp.nufft_problem;
import morpho.api.cpp.recording;
import morpho.api.translation;
import morpho.graph.arguments;
import morpho.graph.contraction;
import morpho.graph.convolution;
import morpho.graph.elementwise;
import morpho.graph.indexing;
import morpho.graph.reductions;
import morpho.graph.transforms;
import morpho.graph.views;
import morpho.runtime;

#include "api/cpp/graph_state.h"

namespace morpho {
namespace {

static_assert(static_cast<int>(graph::Op::kErf) -
                  static_cast<int>(graph::Op::kNegate) ==
              static_cast<int>(Operation::kErf));

absl::StatusOr<plan::Scalar> ScalarOf(Storage storage) {
  using enum plan::Scalar;
  constexpr plan::Scalar kScalars[] = {
      kSingle, kDouble, kHalf,   kBFloat16, kInt8,   kInt16, kInt32,
      kInt64,  kUint8,  kUint16, kUint32,   kUint64, kBool};
  MORPHO_RETURN_IF_ERROR(CheckRange("storage", storage, Storage::kBool));
  return kScalars[static_cast<int>(storage)];
}

// `recording` makes room for such an array.
absl::StatusOr<graph::Layout> LayoutOf(const ArrayLayout& layout,
                                       api::Recording& recording) {
  MORPHO_ASSIGN_OR_RETURN(const plan::Scalar scalar, ScalarOf(layout.storage));
  MORPHO_RETURN_IF_ERROR(CheckRange("domain", layout.domain, Domain::kReal));
  const bool complex = layout.domain == Domain::kComplex;
  if (complex && layout.storage > Storage::kInt16)
    return Invalid("no complex array is stored as ", graph::NameOf(scalar),
                   "; give it Domain::kReal");
  MORPHO_RETURN_IF_ERROR(recording.MakeRoomFor(scalar));
  return graph::Layout{scalar, complex, layout.strides};
}

api::Needs NeedsOf(Operation operation) {
  using enum Operation;
  if (operation == kWhere) return api::Needs::kChoice;
  if ((operation >= kNorm && operation <= kTanh) || operation == kDivide ||
      operation >= kLog1p)
    return api::Needs::kReals;
  return operation >= kMinimum && operation <= kXor ? api::Needs::kOneType
                                                    : api::Needs::kNumbers;
}

// 0, 1, ..., -2, -1, from the `count` of `indices`.
Expression Signed(const Expression& indices, int64_t count) {
  return Where(2 * indices < static_cast<double>(count), indices,
               indices - static_cast<double>(count));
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
using api::Needs;
using graph::Type;

}  // namespace

Expression::Expression(std::shared_ptr<State> state,
                       const absl::StatusOr<int>& step)
    : state_(std::move(state)),
      step_(step.value_or(0)),
      status_(step.status()) {}

template <typename Needs, typename Add>
Expression Expression::From(const std::vector<Expression>& operands,
                            Needs needs, Add add) {
  std::shared_ptr<State> state;
  for (const Expression& operand : operands) {
    if (!operand.status_.ok()) return operand;
    if (state == nullptr) state = operand.state_;
    if (operand.state_ != nullptr && operand.state_ != state)
      return {state, Invalid("the operands are of different graphs")};
  }
  if (state == nullptr) return {state, Invalid("no operand is of a graph")};
  std::vector<api::Operand> recorded;
  recorded.reserve(operands.size());
  for (const Expression& operand : operands)
    recorded.push_back({operand.state_ != nullptr ? std::optional(operand.step_)
                                                  : std::nullopt,
                        operand.number_});
  return {state, state->recording.Add(
                     std::move(recorded), needs,
                     [add](graph::Graph& graph, Type, const Nodes& nodes) {
                       return add(graph, nodes);
                     })};
}

Expression Expression::Of(Operation operation,
                          const std::vector<Expression>& operands) {
  return From(
      operands, NeedsOf(operation),
      [=](graph::Graph& graph, const Nodes& nodes) -> absl::StatusOr<int> {
        MORPHO_RETURN_IF_ERROR(
            CheckRange("operation", operation, Operation::kErf));
        return graph::Apply(
            graph,
            static_cast<graph::Op>(static_cast<int>(graph::Op::kNegate) +
                                   static_cast<int>(operation)),
            nodes);
      });
}

Expression Expression::As(Storage storage) const {
  return From(
      {*this}, Needs::kAnything,
      [=](graph::Graph& graph, const Nodes& nodes) -> absl::StatusOr<int> {
        MORPHO_ASSIGN_OR_RETURN(const plan::Scalar scalar, ScalarOf(storage));
        const bool complex = graph[nodes[0]].complex;
        if (complex && plan::IsIntegral(scalar))
          return absl::UnimplementedError(
              "cast: a complex array cannot have integers; cast one of its "
              "parts");
        return graph::Cast(graph, nodes[0], scalar, complex);
      });
}

Expression Expression::Concatenated(const std::vector<Expression>& parts,
                                    int axis) {
  return From(parts, Needs::kOneType,
              [=](graph::Graph& graph, const Nodes& nodes) {
                return graph::Concatenate(graph, nodes, axis);
              });
}

Expression Expression::Stacked(const std::vector<Expression>& parts, int axis) {
  return From(parts, Needs::kOneType,
              [=](graph::Graph& graph, const Nodes& nodes) {
                return graph::Stack(graph, nodes, axis);
              });
}

Expression Expression::Contracted(std::string_view subscripts,
                                  const std::vector<Expression>& operands) {
  return From(operands, Needs::kNumbers,
              [text = std::string(subscripts)](graph::Graph& graph,
                                               const Nodes& nodes) {
                return graph::Contract(graph, text, nodes);
              });
}

std::vector<int64_t> Expression::shape() const {
  return state_ != nullptr && status_.ok()
             ? state_->recording.ResultOf(step_).shape
             : graph::Shape();
}

bool Expression::is_complex() const {
  return state_ != nullptr && status_.ok()
             ? state_->recording.ResultOf(step_).complex
             : number_.imag() != 0;
}

Expression Expression::Transformed(const Transform& transform) const {
  return From(
      {*this}, Needs::kReals,
      [=](graph::Graph& graph, const Nodes& nodes) -> absl::StatusOr<int> {
        const absl::StatusOr<plan::Description> description =
            DescriptionOf(transform, graph[nodes[0]].shape);
        if (!description.ok())
          return Invalid("transform: ", description.status().message());
        return graph::AddTransform(graph, nodes[0], *description,
                                   transform.direction == Direction::kInverse,
                                   transform.scale);
      });
}

Expression Expression::Convolved(const Expression& filter, ConvolutionMode mode,
                                 const std::vector<int>& axes,
                                 bool correlates) const {
  return From(
      {*this, filter}, Needs::kReals,
      [=](graph::Graph& graph, const Nodes& nodes) -> absl::StatusOr<int> {
        MORPHO_RETURN_IF_ERROR(
            CheckRange("mode", mode, ConvolutionMode::kCircular));
        MORPHO_ASSIGN_OR_RETURN(const runtime::Device* device,
                                runtime::DefaultDevice());
        return graph::AddConvolution(graph, nodes[0], nodes[1],
                                     {.signal = {.axes = axes},
                                      .mode = static_cast<plan::Mode>(mode),
                                      .correlates = correlates},
                                     device->target());
      });
}

Expression Expression::Nufft(const NufftProblem& problem,
                             const std::vector<Expression>& coordinates) const {
  std::vector<Expression> operands = coordinates;
  operands.push_back(*this);
  return From(
      operands, Needs::kAnything,
      [=](graph::Graph& graph, const Nodes& nodes) -> absl::StatusOr<int> {
        NufftProblem own = problem;
        own.precision = graph[nodes.back()].type == Type::kDouble
                            ? Precision::kF64
                            : Precision::kF32;
        MORPHO_ASSIGN_OR_RETURN(const graph::Nufft nufft, api::NufftOf(own));
        if (nufft.type == 3)
          return Invalid(
              "nufft: the grid of type 3 depends on its points, so it needs a "
              "Nufft");
        MORPHO_ASSIGN_OR_RETURN(const runtime::Device* device,
                                runtime::DefaultDevice());
        MORPHO_ASSIGN_OR_RETURN(
            const graph::GriddedNufft gridded,
            graph::Gridded(nufft, graph[nodes.front()].elements(), 0, {},
                           device->memory_bytes()));
        graph::Points points = {{nodes.begin(), nodes.end() - 1}};
        MORPHO_ASSIGN_OR_RETURN(points.sorted,
                                graph::AddSorting(graph, gridded, points));
        return graph::AddNufft(graph, gridded, points, nodes.back(),
                               /*adjoint=*/false);
      });
}

Expression Expression::Sliced(int axis, int64_t first, int64_t count,
                              int64_t step, Boundary boundary) const {
  return From(
      {*this}, Needs::kAnything,
      [=](graph::Graph& graph, const Nodes& nodes) -> absl::StatusOr<int> {
        MORPHO_RETURN_IF_ERROR(
            CheckRange("boundary", boundary, Boundary::kReflect));
        return graph::Slice(graph, nodes[0], axis, first, step, count,
                            static_cast<graph::Boundary>(boundary));
      });
}

Expression Expression::operator[](int64_t index) const {
  std::vector<int> others(std::max<size_t>(shape().size(), 1) - 1);
  std::iota(others.begin(), others.end(), 1);
  return Sliced(0, index, 1).Arranged(others);
}

Expression Expression::Arranged(const std::vector<int>& axes) const {
  return From({*this}, Needs::kAnything,
              [=](graph::Graph& graph, const Nodes& nodes) {
                return graph::Arrange(graph, nodes[0], axes);
              });
}

Expression Expression::Reshaped(const std::vector<int64_t>& shape) const {
  return From({*this}, Needs::kAnything,
              [=](graph::Graph& graph, const Nodes& nodes) {
                return graph::Reshape(graph, nodes[0], shape);
              });
}

Expression Expression::Framed(int axis, int64_t length, int64_t hop) const {
  return From({*this}, Needs::kAnything,
              [=](graph::Graph& graph, const Nodes& nodes) {
                return graph::Frames(graph, nodes[0], axis, length, hop);
              });
}

Expression Expression::OverlapAdded(int axis, int64_t hop) const {
  return From({*this}, Needs::kNumbers,
              [=](graph::Graph& graph, const Nodes& nodes) {
                return graph::OverlapAdd(graph, nodes[0], axis, hop);
              });
}

Expression Expression::Summed(const std::vector<int>& axes, bool keeps) const {
  return Reduced(Reduction::kSum, axes, keeps);
}

Expression Expression::Reduced(Reduction reduction,
                               const std::vector<int>& axes, bool keeps,
                               double correction) const {
  using enum Reduction;
  const bool spreads = reduction >= kVariance;
  return From(
      {*this},
      spreads             ? Needs::kReals
      : reduction == kSum ? Needs::kNumbers
                          : Needs::kAnything,
      [=](graph::Graph& graph, const Nodes& nodes) -> absl::StatusOr<int> {
        MORPHO_RETURN_IF_ERROR(
            CheckRange("reduction", reduction, kStandardDeviation));
        if (spreads)
          return graph::Variance(graph, nodes[0], axes, keeps, correction,
                                 reduction == kStandardDeviation);
        const bool least =
            reduction == kMinimum || reduction == kIndexOfMinimum;
        return (least ? graph::ReduceToLeast : graph::Reduce)(
            graph,
            reduction == kSum       ? graph::Reduction::kSum
            : reduction <= kMinimum ? graph::Reduction::kFirstMaximum
                                    : graph::Reduction::kIndexOfMaximum,
            nodes[0], axes, keeps);
      });
}

Expression Expression::Gathered(const std::vector<int>& axes,
                                const std::vector<Expression>& indices) const {
  std::vector<Expression> operands = indices;
  operands.push_back(*this);
  return From(operands, Needs::kAnything,
              [=](graph::Graph& graph, const Nodes& nodes) {
                return graph::Gather(graph, nodes.back(),
                                     {axes, {nodes.begin(), nodes.end() - 1}});
              });
}

Expression Expression::Scattered(const std::vector<int>& axes,
                                 const std::vector<Expression>& indices,
                                 const Expression& values, bool adds) const {
  std::vector<Expression> operands = indices;
  operands.insert(operands.end(), {*this, values});
  return From(
      operands, Needs::kAnything,
      [=](graph::Graph& graph, const Nodes& nodes) -> absl::StatusOr<int> {
        const int x = nodes.end()[-2];
        MORPHO_ASSIGN_OR_RETURN(
            const int terms, graph::Cast(graph, nodes.back(), graph[x].type,
                                         graph[nodes.back()].complex &&
                                             !plan::IsIntegral(graph[x].type)));
        return graph::Scatter(
            graph, x, {axes, {nodes.begin(), nodes.end() - 2}}, terms, adds);
      });
}

Expression Expression::Banded(int axis, int64_t rows,
                              const std::vector<double>& matrix) const {
  return From({*this}, Needs::kReals,
              [=](graph::Graph& graph, const Nodes& nodes) {
                return graph::Banded(graph, nodes[0], axis, rows, matrix);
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

template <typename Add>
Expression Graph::Source(Add add) {
  return {state_, state_->recording.Add(
                      {}, Needs::kAnything,
                      [add](graph::Graph& graph, Type precision, const Nodes&) {
                        return add(graph, precision);
                      })};
}

Expression Graph::Input(const std::vector<int64_t>& shape,
                        const ArrayLayout& layout) {
  const absl::StatusOr<graph::Layout> checked =
      LayoutOf(layout, state_->recording);
  if (!checked.ok()) return {state_, checked.status()};
  return Source(
      [=](graph::Graph& graph, Type precision) -> absl::StatusOr<int> {
        MORPHO_ASSIGN_OR_RETURN(const int input,
                                graph::AddInput(graph, shape, *checked));
        return layout.storage > Storage::kInt16
                   ? input
                   : graph::Cast(graph, input, precision, checked->complex);
      });
}

Expression Graph::Scalar() {
  return Source([](graph::Graph& graph, Type precision) -> absl::StatusOr<int> {
    MORPHO_ASSIGN_OR_RETURN(const int scalar, graph::AddScalar(graph));
    return graph::Cast(graph, scalar, precision, /*complex=*/false);
  });
}

Expression Graph::Table(const std::vector<int64_t>& shape,
                        const std::vector<double>& numbers, Domain domain) {
  return Source(
      [=](graph::Graph& graph, Type precision) -> absl::StatusOr<int> {
        MORPHO_RETURN_IF_ERROR(CheckRange("domain", domain, Domain::kReal));
        return graph::AddTable(graph, shape, precision,
                               domain == Domain::kComplex, numbers);
      });
}

Expression Graph::Indices(int64_t count) {
  return Source([=](graph::Graph& graph, Type precision) {
    return graph::AddIndex(graph, count, precision);
  });
}

// They are rounded once, however long the axis is.
Expression Graph::Frequencies(int64_t count) {
  Expression whole = WholeFrequencies(count);
  if (!whole.status().ok()) return whole;
  return {state_,
          state_->recording.Add({{whole.step_}}, Needs::kReals,
                                [](graph::Graph&, Type, const Nodes& nodes) {
                                  return nodes[0];
                                })};
}

Expression Graph::WholeIndices(int64_t count) {
  return Source([=](graph::Graph& graph, Type) {
    return graph::AddIndex(graph, count, Type::kInt64);
  });
}

Expression Graph::WholeFrequencies(int64_t count) {
  return Signed(WholeIndices(count), count);
}

void Graph::Output(const Expression& result, const ArrayLayout& layout) {
  const absl::StatusOr<graph::Layout> checked =
      LayoutOf(layout, state_->recording);
  const Expression own = Source([](graph::Graph& graph, Type precision) {
    return graph::AddConstant(graph, 0, precision);
  });
  state_->status.Update(
      Expression::From(
          {result, own}, Needs::kAnything,
          [=](graph::Graph& graph, const Nodes& nodes) -> absl::StatusOr<int> {
            MORPHO_RETURN_IF_ERROR(checked.status());
            int node = nodes.front();
            if (plan::IsIntegral(graph[node].type)) {
              MORPHO_ASSIGN_OR_RETURN(
                  node, graph::Cast(graph, node, graph::TypeOf(checked->scalar),
                                    /*complex=*/false));
            }
            MORPHO_RETURN_IF_ERROR(graph::AddOutput(graph, node, *checked));
            return node;
          })
          .status());
}

absl::Status Graph::status() const { return state_->status; }

}  // namespace morpho
