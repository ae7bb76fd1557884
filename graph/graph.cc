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
      "input",    "scalar",     "constant",    "table",       "index",
      "negative", "conj",       "real",        "imag",        "abs",
      "norm",     "angle",      "sqrt",        "exp",         "log",
      "sin",      "cos",        "tanh",        "add",         "subtract",
      "multiply", "divide",     "power",       "minimum",     "maximum",
      "less",     "less_equal", "equal",       "where",       "slice",
      "arrange",  "frames",     "overlap_add", "concatenate", "banded",
      "sum",      "transform"};
  static_assert(std::size(kNames) == static_cast<int>(Op::kTransform) + 1);
  return kNames[static_cast<int>(op)];
}

plan::Scalar PrecisionOf(const Graph& graph) {
  const auto is_double = [](const Argument& argument) {
    return argument.layout.scalar == plan::Scalar::kDouble;
  };
  return absl::c_any_of(graph.inputs, is_double) ||
                 absl::c_any_of(graph.outputs, is_double)
             ? plan::Scalar::kDouble
             : plan::Scalar::kSingle;
}

int Intern(Graph& graph, Node node) {
  const auto number = absl::c_find(graph.nodes, node) - graph.nodes.begin();
  if (number == std::ssize(graph.nodes)) graph.nodes.push_back(std::move(node));
  return static_cast<int>(number);
}

plan::Description DescriptionOf(const Graph& graph, const Node& node,
                                plan::Scalar precision) {
  const std::vector<int64_t> zeros(node.rank());
  plan::Description description = {
      .kind = node.transform.kind,
      .scalar = precision,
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
