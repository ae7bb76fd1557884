// Finds the device that the environment asks for.

module;

#include <string_view>

#include "absl/status/statusor.h"

export module morpho.runtime.devices;

import morpho.runtime.device;

export namespace morpho::runtime {

// The variable that names the device.
inline constexpr char kDeviceVariable[] = "MORPHO_DEVICE";

// The device called "hip", "cuda", "sim" or "sim:TARGET". Of several GPUs it is
// the calling thread's current one.
absl::StatusOr<Device*> OpenDevice(std::string_view name);

// The device that MORPHO_DEVICE names; if it names none, the first GPU that
// opens, AMD's before NVIDIA's.
absl::StatusOr<Device*> DefaultDevice();

}  // namespace morpho::runtime
