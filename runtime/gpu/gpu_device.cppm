// A GPU as a device. One implementation serves both vendors.

module;

#include "absl/status/statusor.h"

export module morpho.runtime.gpu.gpu_device;

import morpho.runtime.device;
import morpho.runtime.gpu.driver;

export namespace morpho::runtime {

// The calling thread's current GPU of `vendor`, or why there is none.
absl::StatusOr<Device*> CurrentGpu(Vendor vendor);

}  // namespace morpho::runtime
