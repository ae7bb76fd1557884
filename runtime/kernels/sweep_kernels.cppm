// The kernels that each sweep of a schedule runs.

module;

#include "absl/status/statusor.h"

export module morpho.runtime.kernels.sweep_kernels;

export import morpho.codegen;
export import morpho.graph.planning.schedule;
export import morpho.runtime.kernels.loading;
import morpho.runtime.kernels.launches;

export namespace morpho::runtime {

// The schedule of `graph` with the fewest passes, all of which have a kernel.
absl::StatusOr<graph::Schedule> ScheduleFor(
    const graph::Graph& graph, const plan::Target& target,
    const graph::Settings& settings = {});

// The fastest kernels for `sweep` that are within the target's limits. Only if
// it `compiles` them are they kept from spilling.
absl::StatusOr<Kernels> KernelsOf(const graph::Schedule& schedule,
                                  const graph::Sweep& sweep,
                                  const plan::Target& target, bool compiles,
                                  Needs needs = {});

}  // namespace morpho::runtime
