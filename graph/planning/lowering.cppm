// From a graph to its schedule: one list of steps, which is run for each way to
// divide the transforms. The fewest passes win.

module;

#include "absl/status/statusor.h"

export module morpho.graph.planning.lowering;

export import morpho.graph.planning.schedule;

export namespace morpho::graph {

// Every graph has a schedule, unless none is within `settings` or the planner
// has none for a transform. If it `speculates`, a pass may fit the LDS only
// where its results stay in registers, and several may be one kernel. It takes
// generating them to tell whether they can.
absl::StatusOr<Schedule> Lower(const Graph& graph, const plan::Target& target,
                               const Settings& settings, bool speculates);

// Roughly the time that `schedule` takes, in bytes moved.
double CostOf(const Schedule& schedule, const plan::Target& target);

}  // namespace morpho::graph
