// The kernels that each sweep of a schedule runs.

module;

#include <string>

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

// What a tuning file calls `sweep`, as in "fft1024_ifft1024_store f32 512
// rows"; empty unless it has fused transforms.
std::string TuningNameOf(const graph::Schedule& schedule,
                         const graph::Sweep& sweep);

// The fastest kernels for `sweep` that are within the target's limits. Only if
// it `compiles` them are they kept from spilling.
absl::StatusOr<Kernels> KernelsOf(const graph::Schedule& schedule,
                                  const graph::Sweep& sweep,
                                  const plan::Target& target, bool compiles,
                                  Needs needs = {});

}  // namespace morpho::runtime
