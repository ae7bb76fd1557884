module;

#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"

module morpho.graph.rewriting.linearity;

import morpho.graph.elementwise;

namespace morpho::graph {
namespace {

// `sum` as a transform, if its terms are equal ones. One that crops much is let
// be, as its operand might have to wait in memory in the place of its result.
std::optional<Node> AsTransform(Graph& graph, const Node& sum) {
  Node one = graph[sum.operands[0]];
  const Node& other = graph[sum.operands[1]];
  if (one.op != Op::kTransform || other.op != Op::kTransform ||
      one.transform != other.transform || one.shape != other.shape ||
      graph.OperandOf(one).shape != graph.OperandOf(other).shape ||
      2 * one.elements() < graph.OperandOf(one).elements())
    return std::nullopt;
  const absl::StatusOr<int> operand =
      Apply(graph, sum.op, {one.operands.front(), other.operands.front()});
  if (!operand.ok()) return std::nullopt;
  one.operands = {*operand};
  return one;
}

}  // namespace

Graph Merged(const Graph& graph) {
  const std::vector<int> uses = UsesOf(graph);
  Graph merged;
  Rewrite(graph, merged, [&](int number, Node node) {
    if ((node.op == Op::kAdd || node.op == Op::kSubtract) &&
        absl::c_all_of(graph[number].operands,
                       [&](int operand) { return uses[operand] == 1; }))
      node = AsTransform(merged, node).value_or(node);
    return Intern(merged, std::move(node));
  }).IgnoreError();
  return merged;
}

}  // namespace morpho::graph
