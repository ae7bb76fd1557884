// Describes a GPU to the planner.

module;

#include "absl/status/statusor.h"

export module morpho.runtime.gpu.gpu_target;

import morpho.plan;
import morpho.runtime.gpu.driver;

export namespace morpho::runtime {

// The target of the device's chip or family, with the numbers that the device
// itself reports, and the user's limits.
absl::StatusOr<plan::Target> TargetOf(const Driver& driver, int device);

}  // namespace morpho::runtime
