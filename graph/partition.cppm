// Cuts a graph into as few passes as it can.

module;

#include "absl/status/statusor.h"

export module morpho.graph.partition;

export import morpho.graph.schedule;

export namespace morpho::graph {

// Every graph has a schedule, unless none is within `limits` or the planner has
// none for a transform. If it `hopes`, a pass may fit the LDS only where its
// results stay in registers, and several may be one kernel. It takes generating
// them to tell whether they can.
absl::StatusOr<Schedule> Partition(const Graph& graph,
                                   const plan::Target& target,
                                   const Limits& limits, bool hopes);

}  // namespace morpho::graph
