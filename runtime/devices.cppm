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

// OpenDevice() for the name in MORPHO_DEVICE. If there is none, it is for the
// kind of GPU that the process was first given: that whose runtime the program
// had loaded, or else an AMD card, an NVIDIA card, or an integrated AMD chip.
// The error is Unavailable only if there is no such GPU.
absl::StatusOr<Device*> DefaultDevice(
    std::optional<int> ordinal = std::nullopt);

}  // namespace morpho::runtime
