// Makes a pass of each cluster. What a later pass reads is given a place in
// memory and a store, and a sum that the pass leaves in parts a small pass that
// adds them. Totals and arithmetic on a few numbers share one launch.

module;

#include <span>

#include "absl/status/status.h"

export module morpho.graph.planning.assembly;

export import morpho.graph.planning.clustering;

export namespace morpho::graph {

// Appends the passes of `clusters`, which have all of `tasks`, to `schedule`.
absl::Status AssemblePasses(Schedule& schedule,
                            std::span<const LooseTask> tasks,
                            std::span<const Cluster> clusters,
                            const plan::Target& target,
                            const Settings& settings, bool speculates);

}  // namespace morpho::graph
