module;

#include <cstdint>
#include <iterator>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.graph.batching;

import morpho.graph.arguments;
import morpho.graph.views;

namespace morpho::graph {
namespace {

// A node of the new graph, and whether it has the new axis.
struct Made {
  int node = 0;
  bool batched = false;
};

// `x` with the new axis, and after that at least `rank` others.
absl::StatusOr<int> WithBatch(Graph& graph, Made x, int64_t count, int rank) {
  std::vector<int> axes(graph[x.node].rank());
  absl::c_iota(axes, 0);
  if (!x.batched) axes.insert(axes.begin(), -1);
  while (std::ssize(axes) <= rank) axes.insert(axes.begin() + 1, -1);
  Shape shape(axes.size(), 1);
  shape.front() = count;
  return Arrange(graph, x.node, std::move(axes), shape);
}

// Makes `node` work after a new first axis.
void AddAxis(Node& node, int64_t count) {
  node.shape.insert(node.shape.begin(), count);
  if (!IsElementwise(node.op)) ++node.axis;
  for (int& axis : node.axes) axis += axis >= 0 ? 1 : 0;
  if (node.op == Op::kArrange) node.axes.insert(node.axes.begin(), 0);
  for (TransformedAxis& each : node.transform.axes) ++each.axis;
}

}  // namespace

absl::StatusOr<Graph> Batched(const Graph& graph, int64_t count,
                              std::span<const std::optional<Layout>> layouts) {
  if (layouts.size() != graph.inputs.size())
    return Invalid("there are ", layouts.size(), " layouts for ",
                   graph.inputs.size(), " inputs");
  Graph batch = {.scalars = graph.scalars};
  std::vector<Made> made(graph.nodes.size());
  for (int input = 0; input < std::ssize(layouts); ++input) {
    const auto& [number, own] = graph.inputs[input];
    Shape shape = graph[number].shape;
    made[number].batched = layouts[input].has_value();
    if (made[number].batched) shape.insert(shape.begin(), count);
    MORPHO_ASSIGN_OR_RETURN(
        made[number].node,
        AddInput(batch, shape, layouts[input].value_or(own)));
  }
  for (const int number : NeededNodes(graph)) {
    Node node = graph[number];
    if (node.op == Op::kInput) continue;
    const bool batched = made[number].batched = absl::c_any_of(
        node.operands, [&](int operand) { return made[operand].batched; });
    for (int& operand : node.operands) {
      const Made x = made[operand];
      operand = x.node;
      // Broadcasting repeats the operands of an elementwise node by itself.
      if (batched && node.operands.size() > 1 &&
          (x.batched || !IsElementwise(node.op))) {
        MORPHO_ASSIGN_OR_RETURN(operand,
                                WithBatch(batch, x, count, node.rank()));
      }
    }
    if (batched) AddAxis(node, count);
    MORPHO_ASSIGN_OR_RETURN(made[number].node, Add(batch, std::move(node)));
  }
  for (const auto& [number, layout] : graph.outputs) {
    MORPHO_ASSIGN_OR_RETURN(const int node,
                            WithBatch(batch, made[number], count, 0));
    MORPHO_RETURN_IF_ERROR(
        AddOutput(batch, node, {layout.scalar, layout.complex}));
  }
  return batch;
}

}  // namespace morpho::graph
