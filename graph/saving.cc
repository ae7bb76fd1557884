module;

#include <cmath>
#include <span>
#include <vector>

#include "absl/status/statusor.h"

module morpho.graph.saving;

import morpho.base.depth_first;
import morpho.graph.adjoint;
import morpho.graph.planning.lowering;

namespace morpho::graph {
namespace {

// Less would not repay the memory.
constexpr double kLeastGain = 1.15;

// Of both graphs; infinite if either cannot be made.
double CostOfSaving(const Graph& graph, std::span<const int> wanted,
                    std::span<const int> saved, const plan::Target& target) {
  // The host takes as long to allocate an array as to launch.
  double cost = kLaunchBytes * static_cast<double>(saved.size());
  for (const absl::StatusOr<Graph>& each :
       {absl::StatusOr<Graph>(Saving(graph, saved)),
        AdjointOf(graph, PackedGradients(graph, wanted), wanted, saved)}) {
    if (!each.ok()) return INFINITY;
    const absl::StatusOr<Schedule> schedule =
        Lower(*each, target, {}, /*speculates=*/true);
    cost += schedule.ok() ? CostOf(*schedule) : INFINITY;
  }
  return cost;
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
  if (read.empty() || kLeastGain * CostOfSaving(graph, wanted, read, target) >=
                          CostOfSaving(graph, wanted, {}, target))
    return {};
  return read;
}

}  // namespace morpho::graph
