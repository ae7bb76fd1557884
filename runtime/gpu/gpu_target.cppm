// Describes a GPU to the planner.

module;

#include "absl/status/statusor.h"

export module morpho.runtime.gpu.gpu_target;

import morpho.plan;
import morpho.runtime.gpu.driver;

export namespace morpho::runtime {

// The known target of the device's architecture, or else the nearest, with the
// numbers that the device itself reports. MORPHO_LDS_LIMIT caps its LDS.
absl::StatusOr<plan::Target> TargetOf(const Driver& driver, int device);

}  // namespace morpho::runtime
