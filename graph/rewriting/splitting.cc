module;

#include <algorithm>
#include <climits>
#include <cstdint>
#include <functional>
#include <ranges>
#include <set>
#include <utility>
#include <vector>

module morpho.graph.rewriting.splitting;

import morpho.graph.rewriting.expressions;
import morpho.graph.rewriting.prices;
import morpho.graph.rewriting.reuse;

namespace morpho::graph {
namespace {

// What is stored moves twice, and may part two transforms that shared a pass.
// That takes as long as moving it so many times.
constexpr int kMovesOfStore = 6;
// An array that is broadcast must stay in the cache beside others.
constexpr int kArraysInCache = 4;
// A trip through memory takes as long as so many loads from the cache.
constexpr int kLoadsOfStore = 8;
// So many transforms would repeat too much of the expression that they share.
constexpr size_t kLeastBranches = 3;

// For each needed node, the fewest transforms in a row that precede a task
// which computes its operands. Only those count whose lines have over
// `line_bytes`.
std::vector<int> FirstUses(const Graph& graph, int64_t line_bytes) {
  const std::vector<int> order = NeededNodes(graph);
  std::vector<int> depths(graph.nodes.size());
  std::vector<int> firsts(graph.nodes.size(), INT_MAX);
  for (const int node : order) {
    for (const int operand : graph[node].operands)
      depths[node] = std::max(depths[node], depths[operand]);
    if (IsRead(graph[node])) firsts[node] = depths[node];
    if (graph[node].op != Op::kTransform) continue;
    const auto lengths = graph[node].transform.axes |
                         std::views::transform(&TransformedAxis::length);
    depths[node] +=
        plan::Product(lengths) * graph[node].element_bytes() > line_bytes ? 1
                                                                          : 0;
  }
  for (const Argument& output : graph.outputs)
    firsts[output.node] = std::min(firsts[output.node], depths[output.node]);
  for (const int node : std::views::reverse(order)) {
    for (const int operand : graph[node].operands)
      firsts[operand] = std::min(firsts[operand], firsts[node]);
  }
  return firsts;
}

// For each node, whether it is the last through which all of several transforms
// read their operands.
std::vector<bool> ForksOf(const Graph& graph) {
  const std::vector<int> order = NeededNodes(graph);
  std::vector<std::set<int>> readers(graph.nodes.size());
  // The most that any one user has.
  std::vector<size_t> most(graph.nodes.size());
  std::vector<bool> forks(graph.nodes.size());
  for (const int node : std::views::reverse(order)) {
    std::set<int> own = std::move(readers[node]);
    forks[node] = own.size() >= kLeastBranches && own.size() > most[node];
    if (forks[node] || IsRead(graph[node])) own.clear();
    if (graph[node].op == Op::kTransform) own.insert(node);
    for (const int operand : graph[node].operands) {
      readers[operand].insert(own.begin(), own.end());
      most[operand] = std::max(most[operand], own.size());
    }
  }
  return forks;
}

class Splitter {
 public:
  Splitter(const Graph& graph, const plan::Target& target)
      : old_(graph),
        target_(target),
        move_(ElementInstructions(target)),
        launch_(static_cast<double>(LaunchInstructions(target) * target.units)),
        first_uses_(FirstUses(graph, 0)),
        first_passes_(FirstUses(graph, 2 * target.group_lds_bytes)),
        forks_(ForksOf(graph)) {}

  Graph Run() && {
    Rewrite(old_, new_, std::bind_front(&Splitter::Split, this)).IgnoreError();
    return std::move(new_);
  }

 private:
  int Split(int old, Node node) {
    const int most =
        node.op == Op::kTransform ? kMostFusedInstructions : kMostInstructions;
    for (size_t which = 0; which < node.operands.size(); ++which) {
      int& operand = node.operands[which];
      if (node.op == Op::kAtomic || IsRead(new_[operand])) continue;
      const Work work = works_[operand];
      const auto is_late = [&](const std::vector<int>& firsts) {
        return firsts[old] > firsts[old_[old].operands[which]];
      };
      if (work.instructions > most || PaysToBroadcast(operand, node) ||
          (node.op == Op::kFrames &&
           work.instructions * (node.shape[node.axis + 1] / node.step - 1) >
               kMovesOfStore * move_) ||
          (node.op == Op::kTransform && PaysToShareLoads(operand)) ||
          (is_late(first_passes_) && work.arrays > 1 &&
           !TransformsInStep(new_, operand).empty()) ||
          (is_late(first_uses_) &&
           work.instructions + move_ * work.arrays > kMovesOfStore * move_))
        operand = Stored(operand);
    }
    int number = Add(node);
    // The parts of a concatenation are stored one by one.
    while (works_[number].instructions > kMostInstructions &&
           node.op != Op::kConcatenate) {
      int& longest = *std::ranges::max_element(
          node.operands, {},
          [&](int each) { return works_[each].instructions; });
      longest = Stored(longest);
      number = Add(node);
    }
    return forks_[old] && !TransformsInStep(new_, number).empty()
               ? Stored(number)
               : number;
  }

  bool PaysToBroadcast(int operand, const Node& user) const {
    const Node& node = new_[operand];
    const Work& work = works_[operand];
    const int saved = work.instructions - move_;
    return !work.waits && node.elements() > 1 && node.shape.back() > 1 &&
           user.op != Op::kTransform && user.op != Op::kConcatenate &&
           user.elements() >= kArraysInCache * node.elements() &&
           node.elements() * node.element_bytes() <=
               target_.cache_bytes / kArraysInCache &&
           static_cast<double>(user.elements()) * saved > 2 * launch_;
  }

  bool PaysToShareLoads(int operand) const {
    const Node& node = new_[operand];
    if (works_[operand].waits ||
        static_cast<double>(node.elements()) * move_ < launch_)
      return false;
    const auto loads = [&](int axis, int count) {
      return LoadsInRun(new_, operand, axis, count,
                        [&](int each) { return IsRead(new_[each]); });
    };
    for (int axis = 0; axis + 1 < node.rank(); ++axis) {
      if (node.shape[axis] >= kMostRun &&
          loads(axis, 1) - loads(axis, kMostRun) >= kLoadsOfStore)
        return true;
    }
    return false;
  }

  int Stored(int x) {
    return Add(
        {Op::kStored, {x}, new_[x].shape, new_[x].complex, new_[x].type});
  }

  int Add(const Node& node) {
    const int number = Intern(new_, node);
    if (number == std::ssize(works_)) works_.push_back(WorkOf(new_, number));
    return number;
  }

  const Graph& old_;
  const plan::Target& target_;
  // In instructions: moving an element, and a launch.
  const int move_;
  const double launch_;
  const std::vector<int> first_uses_;
  // The same, among the transforms that are sure to take several passes.
  const std::vector<int> first_passes_;
  const std::vector<bool> forks_;
  Graph new_;
  // For each of its nodes.
  std::vector<Work> works_;
};

}  // namespace

Graph Split(const Graph& graph, const plan::Target& target) {
  return Splitter(graph, target).Run();
}

}  // namespace morpho::graph
