// A GPU as a device. One implementation serves both vendors.

module;

#include <optional>

#include "absl/status/statusor.h"

export module morpho.runtime.gpu.gpu_device;

import morpho.runtime.device;
import morpho.runtime.gpu.driver;

export namespace morpho::runtime {

// The GPU of `vendor` with `ordinal`, or else the calling thread's current one.
absl::StatusOr<Device*> OpenGpu(Vendor vendor, std::optional<int> ordinal);

}  // namespace morpho::runtime
