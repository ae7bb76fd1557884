module;

#include <cstdint>
#include <iterator>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.graph;

namespace morpho::graph {

std::string_view NameOf(Op op) {
  constexpr std::string_view kNames[] = {
      "input",       "scalar",      "constant",   "table",       "index",
      "negative",    "conj",        "real",       "imag",        "abs",
      "norm",        "angle",       "sqrt",       "exp",         "log",
      "sin",         "cos",         "tanh",       "add",         "subtract",
      "multiply",    "divide",      "power",      "minimum",     "maximum",
      "less",        "less_equal",  "equal",      "where",       "bitwise_and",
      "bitwise_or",  "bitwise_xor", "left_shift", "right_shift", "floor_divide",
      "remainder",   "floor",       "rint",       "complex",     "detach",
      "cast",        "slice",       "arrange",    "reshape",     "frames",
      "overlap_add", "concatenate", "banded",     "sum",         "transform"};
  static_assert(std::size(kNames) == static_cast<int>(Op::kTransform) + 1);
  return kNames[static_cast<int>(op)];
}

std::string_view NameOf(plan::Scalar scalar) {
  constexpr std::string_view kNames[] = {
      "float16", "bfloat16", "float32", "float64", "int8",   "int16", "int32",
      "int64",   "uint8",    "uint16",  "uint32",  "uint64", "bool"};
  return kNames[static_cast<int>(scalar)];
}

int Intern(Graph& graph, Node node) {
  const auto number = absl::c_find(graph.nodes, node) - graph.nodes.begin();
  if (number == std::ssize(graph.nodes)) graph.nodes.push_back(std::move(node));
  return static_cast<int>(number);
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
