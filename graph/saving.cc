module;

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"

module morpho.graph.saving;

import morpho.base.depth_first;
import morpho.base.parallel;
import morpho.graph.adjoint;
import morpho.graph.planning.lowering;
import morpho.graph.rewriting.prices;

namespace morpho::graph {
namespace {

// Less would not repay the memory.
constexpr double kLeastGain = 1.15;

// Infinite if it cannot be made.
double CostOf(const absl::StatusOr<Graph>& graph, const plan::Target& target) {
  if (!graph.ok()) return INFINITY;
  const absl::StatusOr<Schedule> schedule =
      Lower(*graph, target, {}, /*speculates=*/true);
  return schedule.ok() ? CostOf(*schedule, target) : INFINITY;
}

}  // namespace

std::vector<int> NodesToSave(const Graph& graph, std::span<const int> wanted,
                             const plan::Target& target) {
  const absl::StatusOr<Graph> adjoint =
      AdjointOf(graph, PackedGradients(graph, wanted), wanted);
  if (!adjoint.ok()) return {};
  const std::vector<int> uses = UsesOf(graph);
  const auto can_be_saved = [&](int node) {
    return node < std::ssize(uses) && uses[node] > 0 &&
           (graph[node].op == Op::kTransform || graph[node].op == Op::kReduce ||
            HasOwnKernel(graph[node].op));
  };
  std::vector<int> roots;
  for (const Argument& output : adjoint->outputs) roots.push_back(output.node);
  std::vector<int> read =
      DepthFirst(std::ssize(adjoint->nodes), roots, [&](int node) {
        return can_be_saved(node) ? std::span<const int>()
                                  : (*adjoint)[node].operands;
      });
  std::erase_if(read, std::not_fn(can_be_saved));
  if (read.empty()) return {};
  const absl::StatusOr<Graph> graphs[] = {
      graph, adjoint, Saving(graph, read),
      AdjointOf(graph, PackedGradients(graph, wanted), wanted, read)};
  double costs[std::size(graphs)];
  ParallelFor(std::ssize(graphs), [&](int64_t index) {
    costs[index] = CostOf(graphs[index], target);
  });
  // The host takes as long to allocate an array as to launch.
  const double saving = costs[2] + costs[3] +
                        LaunchBytes(target) * static_cast<double>(read.size());
  return kLeastGain * saving < costs[0] + costs[1] ? read : std::vector<int>();
}

}  // namespace morpho::graph
