// Transforms that the planner cuts, places and sweeps as it does a plan's.
// Their lines are digits of long axes, so they meet no other transform but
// their own inverse: the two are then the passes of a convolution, whose middle
// one is shared. What is computed before, between and after joins those passes.

module;

#include <span>

#include "absl/status/status.h"

export module morpho.graph.planning.planned;

export import morpho.graph.planning.tasks;

export namespace morpho::graph {

// Whether `members`, in the order of their nodes, can be the passes of one
// plan: one transform or a round trip, and stores of what follows. Among all
// tasks, the first has so many `readers`.
bool CanBePlanned(const Schedule& schedule,
                  std::span<const LooseTask* const> members, int readers,
                  const plan::Target& target);

// Gives `pass`, which has such tasks and their accesses, its plan and its work
// buffer.
absl::Status PlanPass(Schedule& schedule, Pass& pass,
                      const plan::Target& target, const Settings& settings);

}  // namespace morpho::graph
