// Cuts a graph into as few passes as it can.

module;

#include "absl/status/statusor.h"

export module morpho.graph.partition;

export import morpho.graph.schedule;

export namespace morpho::graph {

// Every graph has a schedule, unless a plain transform of it has none.
absl::StatusOr<Schedule> Partition(const Graph& graph,
                                   const plan::Target& target);

}  // namespace morpho::graph
