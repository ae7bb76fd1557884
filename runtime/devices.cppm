// Finds the device that the environment asks for.

module;

#include <optional>
#include <string_view>

#include "absl/status/statusor.h"

export module morpho.runtime.devices;

import morpho.runtime.device;

export namespace morpho::runtime {

// The variable that names the device.
inline constexpr char kDeviceVariable[] = "MORPHO_DEVICE";

// The device called "hip", "cuda", "sim" or "sim:TARGET". Of several it is the
// one with `ordinal`, or else the calling thread's current one.
absl::StatusOr<Device*> OpenDevice(std::string_view name,
                                   std::optional<int> ordinal = std::nullopt);

// How many devices of `kind` there are, whether or not each can be opened.
int CountDevices(std::string_view kind);

// OpenDevice() for the name in MORPHO_DEVICE; if there is none, the first kind
// of GPU that opens, AMD's before NVIDIA's.
absl::StatusOr<Device*> DefaultDevice(
    std::optional<int> ordinal = std::nullopt);

}  // namespace morpho::runtime
