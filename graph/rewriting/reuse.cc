module;

#include <cstdint>
#include <optional>
#include <set>
#include <utility>

#include "absl/functional/function_ref.h"

module morpho.graph.rewriting.reuse;

namespace morpho::graph {
namespace {

// Views of views can reach ever more elements.
constexpr int kMostVisits = 1 << 13;

// A node, and an index along each of its axes.
using Element = std::pair<int, Shape>;

// The element of `operand` that the one `at` of `node` needs. Nothing unless
// `node` is elementwise, or a view of one array.
std::optional<Shape> Needed(const Node& node, const Node& operand, Shape at) {
  Shape own(operand.rank());
  if (IsElementwise(node.op)) {
    for (int axis = 1; axis <= operand.rank(); ++axis)
      own.end()[-axis] = operand.shape.end()[-axis] > 1 ? at.end()[-axis] : 0;
  } else if (node.op == Op::kArrange) {
    for (int axis = 0; axis < node.rank(); ++axis) {
      if (node.axes[axis] >= 0) own[node.axes[axis]] = at[axis];
    }
  } else if (node.op == Op::kReshape) {
    int64_t position = 0;
    for (int axis = 0; axis < node.rank(); ++axis)
      position = position * node.shape[axis] + at[axis];
    for (int axis = operand.rank() - 1; axis >= 0; --axis)
      own[axis] = std::exchange(position, position / operand.shape[axis]) %
                  operand.shape[axis];
  } else if (node.op == Op::kSlice || node.op == Op::kFrames) {
    own = std::move(at);
    own[node.axis] = own[node.axis] * node.step + node.first;
    if (node.op == Op::kSlice) return own;
    own[node.axis] += own[node.axis + 1];
    own.erase(own.begin() + node.axis + 1);
  } else {
    return std::nullopt;
  }
  return own;
}

}  // namespace

double LoadsInRun(const Graph& graph, int node, int axis, int count,
                  absl::FunctionRef<bool(int)> read) {
  std::set<Element> pending;
  for (Shape at(graph[node].rank()); at[axis] < count; ++at[axis])
    pending.emplace(node, at);
  int loads = 0;
  for (int visits = 0; !pending.empty() && visits < kMostVisits; ++visits) {
    const Element element = pending.extract(std::prev(pending.end())).value();
    const Node& own = graph[element.first];
    if (own.elements() <= 1) continue;
    bool is_load = read(element.first);
    for (size_t which = 0; which < own.operands.size() && !is_load; ++which) {
      const int operand = own.operands[which];
      std::optional<Shape> at = Needed(own, graph[operand], element.second);
      is_load = !at;
      if (at) pending.emplace(operand, *std::move(at));
    }
    loads += is_load ? 1 : 0;
  }
  return static_cast<double>(loads) / count;
}

}  // namespace morpho::graph
