module;

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

module morpho.graph.rewriting.cropping;

namespace morpho::graph {
namespace {

// `slice` as a transform, if it is a run along a Fourier axis of one.
std::optional<Node> AsTransform(const Graph& graph, const Node& slice) {
  Node node = graph.OperandOf(slice);
  const auto axis = std::ranges::find(node.transform.axes, slice.axis,
                                      &TransformedAxis::axis);
  if (axis == node.transform.axes.end() || slice.step != 1 ||
      slice.boundary != Boundary::kNone || slice.shape[slice.axis] == 1 ||
      axis->basis != plan::Basis::kFourier ||
      axis->end_weights.output != plan::EndWeights())
    return std::nullopt;
  axis->first.output += slice.first;
  node.shape = slice.shape;
  if (!plan::MakeProblem(DescriptionOf(graph, node)).ok()) return std::nullopt;
  return node;
}

}  // namespace

Graph Cropped(const Graph& graph) {
  const std::vector<int> uses = UsesOf(graph);
  Graph cropped;
  Rewrite(graph, cropped, [&](int number, Node node) {
    if (node.op == Op::kSlice && uses[graph[number].operands.front()] == 1)
      node = AsTransform(cropped, node).value_or(node);
    return Intern(cropped, std::move(node));
  }).IgnoreError();
  return cropped;
}

}  // namespace morpho::graph
