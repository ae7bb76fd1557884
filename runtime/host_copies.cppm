// Copies between a device and the host's ordinary memory. A driver stages those
// on one core, which also takes each page's fault; these use several.

module;

#include <cstdint>

#include "absl/status/status.h"

export module morpho.runtime.host_copies;

import morpho.runtime.device;

export namespace morpho::runtime {

// As Device::Upload() and Device::Download().
absl::Status UploadPageable(Device& device, void* to, const void* from,
                            int64_t bytes);
absl::Status DownloadPageable(Device& device, void* to, const void* from,
                              int64_t bytes);

}  // namespace morpho::runtime
