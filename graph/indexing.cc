module;

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.graph.indexing;

import morpho.graph.views;
import morpho.graph.writer;

namespace morpho::graph {
namespace {

// So that the sum of a scatter's terms, as integers, has bits to spare.
constexpr int64_t kMostTerms = int64_t{1} << 31;

// How many nodes deep the bounds of an index are looked for.
constexpr int kMostDepth = 10;

// The least and the greatest of some numbers.
using Bounds = std::pair<double, double>;

// Of the integers of `type`.
Bounds BoundsOf(Type type) {
  const double count = std::exp2(8 * plan::Bytes(type));
  return plan::IsSigned(type) ? Bounds(-count / 2, count / 2 - 1)
                              : Bounds(0, count - 1);
}

// Bounds on the whole numbers of `node`, unless they wrap.
Bounds BoundsOf(const Graph& graph, const Node& node, int depth);

// Bounds on the integers of operand `which` of `node`.
Bounds BoundsOfOperand(const Graph& graph, const Node& node, int which,
                       int depth) {
  const Node& operand = graph[node.operands[which]];
  const Bounds all = BoundsOf(operand.type);
  const Bounds own = depth > 0 ? BoundsOf(graph, operand, depth - 1) : all;
  return own.first >= all.first && own.second <= all.second ? own : all;
}

Bounds BoundsOf(const Graph& graph, const Node& node, int depth) {
  constexpr Bounds kAny = {-INFINITY, INFINITY};
  const auto operand = [&](int which) {
    return BoundsOfOperand(graph, node, which, depth);
  };
  const auto each_end = [&](auto function) {
    const auto [x, y] = std::pair(operand(0), operand(1));
    return Bounds(function(x.first, y.first), function(x.second, y.second));
  };
  switch (node.op) {
    case Op::kConstant:
      return Bounds(node.constant.integer, node.constant.integer);
    case Op::kIndex:
      return Bounds(0, node.elements() - 1);
    case Op::kCast: {
      const Node& source = graph.OperandOf(node);
      if (plan::IsIntegral(source.type)) return operand(0);
      if (source.op != Op::kTable || source.type != Type::kDouble ||
          absl::c_any_of(source.table, [](double x) { return std::isnan(x); }))
        return kAny;
      const auto [least, most] = std::ranges::minmax(source.table);
      return {least, most};
    }
    case Op::kArrange:
    case Op::kReshape:
      return operand(0);
    case Op::kAdd:
      return each_end(std::plus());
    case Op::kMinimum:
      return each_end(std::ranges::min);
    case Op::kMaximum:
      return each_end(std::ranges::max);
    case Op::kRemainder:
      return operand(1).first > 0 ? Bounds(0, operand(1).second - 1) : kAny;
    case Op::kReduce:
      return node.reduction == Reduction::kIndexOfMaximum
                 ? Bounds(
                       0,
                       graph.OperandOf(node).elements() / node.elements() - 1)
                 : kAny;
    default:
      return kAny;
  }
}

// The same with axes from 0, and with indices that are checked for `shape`.
absl::StatusOr<Indexing> Checked(Graph& graph, Op op, const Shape& shape,
                                 Indexing indexing) {
  if (indexing.axes.empty() || indexing.axes.size() != indexing.indices.size())
    return Invalid(NameOf(op), ": there are ", indexing.indices.size(),
                   " arrays of indices for ", indexing.axes.size(), " axes");
  for (size_t which = 0; which < indexing.axes.size(); ++which) {
    int& axis = indexing.axes[which];
    int& index = indexing.indices[which];
    MORPHO_ASSIGN_OR_RETURN(axis, AxisOf(op, axis, std::ssize(shape)));
    if (absl::c_count(indexing.axes, axis) > 1)
      return Invalid(NameOf(op), ": axis ", axis, " is named twice");
    const Node given = graph[index];
    if (!plan::IsIntegral(given.type) || given.type == Type::kBool ||
        given.complex)
      return absl::UnimplementedError(
          absl::StrCat(NameOf(op), ": the indices are ", NameOf(given.type),
                       ", but must be integers"));
    if (given.shape.size() != shape.size())
      return Invalid(NameOf(op), ": the array has ", shape.size(),
                     " axes, but its indices have ", given.rank());
    if (given.op == Op::kWithin && given.first == shape[axis]) continue;
    const bool wraps = indexing.wraps && plan::IsSigned(given.type);
    Node within = {
        .op = Op::kWithin,
        .operands = {index},
        .shape = given.shape,
        .type = shape[axis] <= INT32_MAX ? Type::kInt32 : Type::kInt64,
        .first = shape[axis],
        .boundary = wraps ? Boundary::kWrap : Boundary::kNone};
    const auto [least, most] = BoundsOfOperand(graph, within, 0, kMostDepth);
    const auto extent = static_cast<double>(shape[axis]);
    within.reports = least < (wraps ? -extent : 0) || most >= extent;
    MORPHO_ASSIGN_OR_RETURN(index, Add(graph, std::move(within)));
  }
  return indexing;
}

absl::Status CheckNotEmpty(Op op, const Shape& shape, const Shape& picked) {
  if (plan::Product(shape) > 0 || plan::Product(picked) == 0)
    return absl::OkStatus();
  return absl::OutOfRangeError(
      absl::StrCat(NameOf(op), ": an axis with no elements has no index"));
}

// The shape of what `indexing` picks from an array of `shape`.
absl::StatusOr<Shape> PickedShape(const Graph& graph, Shape shape,
                                  const Indexing& indexing) {
  for (const int axis : indexing.axes) shape[axis] = 1;
  std::vector<Shape> shapes = {std::move(shape)};
  for (const int index : indexing.indices) shapes.push_back(graph[index].shape);
  return Broadcast(Op::kGather, shapes);
}

}  // namespace

absl::StatusOr<int> Gather(Graph& graph, int x, const Indexing& indexing) {
  const Shape shape = graph[x].shape;
  MORPHO_ASSIGN_OR_RETURN(Indexing checked,
                          Checked(graph, Op::kGather, shape, indexing));
  MORPHO_ASSIGN_OR_RETURN(Shape picked, PickedShape(graph, shape, checked));
  MORPHO_RETURN_IF_ERROR(CheckNotEmpty(Op::kGather, shape, picked));
  checked.indices.insert(checked.indices.begin(), x);
  return Add(graph, {.op = Op::kGather,
                     .operands = std::move(checked.indices),
                     .shape = std::move(picked),
                     .complex = graph[x].complex,
                     .type = graph[x].type,
                     .axes = std::move(checked.axes)});
}

absl::StatusOr<int> GatherWithin(Graph& graph, int x, int indices) {
  Shape shape(graph[x].rank(), 1);
  shape.back() = graph[indices].elements();
  MORPHO_ASSIGN_OR_RETURN(indices, Reshape(graph, indices, shape));
  const int64_t extent = graph[x].shape.back();
  MORPHO_ASSIGN_OR_RETURN(
      indices,
      Add(graph, {.op = Op::kWithin,
                  .operands = {indices},
                  .shape = std::move(shape),
                  .type = extent <= INT32_MAX ? Type::kInt32 : Type::kInt64,
                  .first = extent}));
  return Gather(graph, x, {{-1}, {indices}});
}

absl::StatusOr<int> Scatter(Graph& graph, int x, const Indexing& indexing,
                            int values, bool adds) {
  const Shape shape = graph[x].shape;
  if (graph[values].type != graph[x].type)
    return absl::UnimplementedError(
        absl::StrCat("scatter: the arrays are ", NameOf(graph[x].type), " and ",
                     NameOf(graph[values].type), "; cast one of them"));
  if (graph[values].rank() > graph[x].rank())
    return Invalid("scatter: the values have ", graph[values].rank(),
                   " axes, but the array has ", shape.size());
  MORPHO_ASSIGN_OR_RETURN(Indexing checked,
                          Checked(graph, Op::kScatter, shape, indexing));
  MORPHO_ASSIGN_OR_RETURN(Shape picked, PickedShape(graph, shape, checked));
  MORPHO_ASSIGN_OR_RETURN(
      picked, Broadcast(Op::kScatter, {{picked, graph[values].shape}}));
  MORPHO_RETURN_IF_ERROR(CheckNotEmpty(Op::kScatter, shape, picked));
  if (plan::Product(picked) == 0) return x;
  MORPHO_ASSIGN_OR_RETURN(values, BroadcastTo(graph, values, picked));
  Node node = {.op = Op::kScatter,
               .operands = {x, values},
               .shape = shape,
               .complex = graph[x].complex || graph[values].complex,
               .type = graph[x].type,
               .axes = std::move(checked.axes),
               .reduction = adds ? Reduction::kSum : Reduction::kLast};
  absl::c_copy(checked.indices, std::back_inserter(node.operands));
  if (MostTerms(graph, node) >= kMostTerms)
    return Invalid("scatter: fewer than 2^31 values may meet at one element");
  return Add(graph, std::move(node));
}

Indexing IndexingOf(const Node& node) {
  return {node.axes,
          {node.operands.end() - std::ssize(node.axes), node.operands.end()}};
}

int64_t MostTerms(const Graph& graph, const Node& scatter) {
  int64_t terms = graph[scatter.operands[1]].elements();
  for (int axis = 0; axis < scatter.rank(); ++axis)
    terms /=
        absl::c_linear_search(scatter.axes, axis) ? 1 : scatter.shape[axis];
  return terms;
}

}  // namespace morpho::graph
