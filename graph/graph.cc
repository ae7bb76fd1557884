module;

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/hash/hash.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.graph;

import morpho.base.depth_first;

namespace morpho::graph {

std::string_view NameOf(Op op) {
  constexpr std::string_view kNames[] = {
      "input",      "scalar",      "constant",    "table",       "index",
      "negative",   "conj",        "real",        "imag",        "abs",
      "norm",       "angle",       "sqrt",        "exp",         "log",
      "sin",        "cos",         "tanh",        "add",         "subtract",
      "multiply",   "divide",      "power",       "minimum",     "maximum",
      "less",       "less_equal",  "equal",       "where",       "bitwise_and",
      "bitwise_or", "bitwise_xor", "left_shift",  "right_shift", "floor_divide",
      "remainder",  "floor",       "rint",        "log1p",       "expm1",
      "erf",        "complex",     "detach",      "index",       "bits",
      "addressed",  "stored",      "cast",        "slice",       "arrange",
      "reshape",    "frames",      "overlap_add", "concatenate", "banded",
      "reduce",     "gather",      "scatter",     "scatter",     "scan",
      "search",     "count",       "partition",   "spread",      "interpolate",
      "shares",     "transform"};
  static_assert(std::size(kNames) == static_cast<int>(Op::kTransform) + 1);
  return kNames[static_cast<int>(op)];
}

std::string_view NameOf(plan::Scalar scalar) {
  constexpr std::string_view kNames[] = {
      "float16", "bfloat16", "float32", "float64", "int8",   "int16", "int32",
      "int64",   "uint8",    "uint16",  "uint32",  "uint64", "bool"};
  return kNames[static_cast<int>(scalar)];
}

int BatchRankOf(const Node& node) {
  switch (node.op) {
    case Op::kSpread:
      return node.rank() - node.gridding.rank();
    case Op::kShares:
      return node.rank() - 2;
    case Op::kScan:
    case Op::kInterpolate:
      return node.rank() - 1;
    default:
      return 0;
  }
}

int Intern(Graph& graph, Node node) {
  const size_t hash = absl::HashOf(
      node.op, node.operands, node.shape, node.type, node.number, node.first,
      node.constant.value.real(), node.constant.integer, node.table.size());
  for (auto [known, end] = graph.hashes.equal_range(hash); known != end;
       ++known) {
    if (graph[known->second] == node) return known->second;
  }
  graph.nodes.push_back(std::move(node));
  return graph.hashes.emplace(hash, graph.nodes.size() - 1)->second;
}

std::vector<int> NeededNodes(const Graph& graph) {
  std::vector<int> roots;
  for (const auto* arguments : {&graph.inputs, &graph.outputs}) {
    for (const Argument& argument : *arguments) roots.push_back(argument.node);
  }
  return DepthFirst(std::ssize(graph.nodes), roots,
                    [&](int node) { return std::span(graph[node].operands); });
}

std::vector<int> UsesOf(const Graph& graph) {
  std::vector<int> uses(graph.nodes.size());
  for (const Argument& output : graph.outputs) ++uses[output.node];
  for (const int node : NeededNodes(graph)) {
    for (const int operand : graph[node].operands) ++uses[operand];
  }
  return uses;
}

absl::Status Rewrite(
    const Graph& graph, Graph& made,
    absl::FunctionRef<absl::StatusOr<int>(int number, Node node)> rewrite) {
  made = {.inputs = graph.inputs,
          .outputs = graph.outputs,
          .scalars = graph.scalars};
  std::vector<int> renamed(graph.nodes.size());
  for (const int number : NeededNodes(graph)) {
    Node node = graph[number];
    for (int& operand : node.operands) operand = renamed[operand];
    MORPHO_ASSIGN_OR_RETURN(renamed[number], rewrite(number, std::move(node)));
  }
  for (auto* arguments : {&made.inputs, &made.outputs}) {
    for (Argument& argument : *arguments)
      argument.node = renamed[argument.node];
  }
  return absl::OkStatus();
}

std::vector<Regrouping> RegroupingsOf(const Shape& from, const Shape& to) {
  std::vector<Regrouping> groups;
  // The elements that each side has counted.
  int64_t before = 1;
  int64_t after = 1;
  for (int source = std::ssize(from), result = std::ssize(to);
       source + result > 0;) {
    const bool takes_source = result == 0 || (source > 0 && before <= after);
    const int axis = takes_source ? --source : --result;
    const int64_t extent = (takes_source ? from : to)[axis];
    if (extent == 1) continue;
    if (before == after) groups.emplace_back();
    (takes_source ? groups.back().from : groups.back().to).push_back(axis);
    (takes_source ? before : after) *= extent;
  }
  return groups;
}

int AsRead(const Graph& graph, const Node& transform) {
  const Node& cast = graph.OperandOf(transform);
  if (cast.op == Op::kCast && cast.storage == cast.type) {
    const Node& source = graph.OperandOf(cast);
    if (source.op == Op::kInput && source.complex == cast.complex &&
        source.type <= Type::kInt16 && source.type != Type::kDouble)
      return cast.operands.front();
  }
  return transform.operands.front();
}

Shape ShapeRead(const Graph& graph, const Node& node) {
  Shape shape = graph.OperandOf(node).shape;
  for (const TransformedAxis& each : node.transform.axes) {
    const bool halved = node.transform.kind == plan::Kind::kComplexToReal &&
                        &each == &node.transform.axes.back();
    shape[each.axis] = std::min(
        shape[each.axis],
        halved ? plan::SpectrumLength(each.length, each.basis) : each.length);
  }
  return shape;
}

plan::Description DescriptionOf(const Graph& graph, const Node& node) {
  const std::vector<int64_t> zeros(node.rank());
  plan::Description description = {
      .kind = node.transform.kind,
      .scalar = node.type,
      .shape = node.shape,
      .stored_shapes = {graph.OperandOf(node).shape, node.shape},
      .firsts = {zeros, zeros},
      .measure = node.transform.measure};
  for (const TransformedAxis& each : node.transform.axes) {
    description.axes.push_back(each.axis);
    description.shape[each.axis] = each.length;
    description.bases.push_back(each.basis);
    description.end_weights.push_back(each.end_weights);
    for (const plan::Side side : plan::kSides)
      description.firsts[side][each.axis] = each.first[side];
  }
  return description;
}

}  // namespace morpho::graph
