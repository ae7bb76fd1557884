// Fills the disk cache on all cores. The compilers hold a lock for the whole
// process, so the work goes to child processes.

module;

#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

export module morpho.runtime.tune.precompile;

import morpho.assign;
import morpho.graph.planning.schedule;
import morpho.plan;
import morpho.runtime.device;

export namespace morpho::runtime {

// Compiles the kernels that most executions of `schedule` need into the disk
// cache, in this process.
absl::Status Precompile(const graph::Schedule& schedule,
                        const plan::Target& target);

// Compiles the kernels of `plans` into the disk cache, and tells `progress`
// now and then how many are done. It forks, so it is for programs and not for
// libraries.
absl::Status Precompile(std::span<const assign::Plan> plans,
                        const plan::Target& target,
                        absl::FunctionRef<void(int64_t)> progress);

// The same for plans that `device` is about to load, where that saves time. A
// failure is left for the load to report.
void CompileAhead(
    std::span<const assign::Plan> plans, const Device& device,
    absl::FunctionRef<void(int64_t)> progress = [](int64_t) {});

}  // namespace morpho::runtime
