// Gives the workgroups of a launch to the interpreter.

module;

#include "absl/status/status.h"

export module morpho.runtime.sim.dispatch;

import morpho.codegen;
import morpho.plan;
import morpho.runtime.device;
import morpho.runtime.sim.interpreter;

export namespace morpho::runtime {

// Runs `launch` of `entry`. The workgroups of a dispatcher go in a random order
// that its counters allow. IR that does not verify is an error, and so are a
// launch past the limits of `target` and a relay that would hang.
absl::Status Dispatch(const codegen::Entry& entry, const Launch& launch,
                      const plan::Target& target,
                      const Observer& observer = {});

}  // namespace morpho::runtime
