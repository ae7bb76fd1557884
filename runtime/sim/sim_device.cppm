// The interpreter as a device. Its memory is the host's, and it runs each
// launch before returning.

module;

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"

export module morpho.runtime.sim.sim_device;

import morpho.plan;
import morpho.runtime.device;
import morpho.runtime.sim.interpreter;

export namespace morpho::runtime {

// A simulator of any `target`, which shows every access to `observer`.
std::unique_ptr<Device> MakeSimulator(plan::Target target,
                                      Observer observer = {});

// The process's simulator of the target `name`. The variable MORPHO_SIM_DEVICES
// says how many there are, and each refuses a kernel that is given memory which
// another allocated.
absl::StatusOr<Device*> Simulator(std::string_view name, int ordinal);

}  // namespace morpho::runtime
