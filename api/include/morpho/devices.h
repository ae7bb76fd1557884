// Memory on the devices that Morpho runs on, for programs that do not use HIP
// themselves or that should run in the simulator too. A device is named by its
// ordinal among those of the kind that the variable MORPHO_DEVICE picks.

#ifndef MORPHO_DEVICES_H_
#define MORPHO_DEVICES_H_

#include <cstddef>
#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace morpho {

// Stands for the calling thread's current device.
inline constexpr int kCurrentDevice = -1;

// How many devices there are, and the ordinal of the current one.
absl::StatusOr<int> DeviceCount();
absl::StatusOr<int> CurrentDevice();

// Device memory, which is freed with the last copy of the pointer. It is null
// if `bytes` is 0.
absl::StatusOr<std::shared_ptr<void>> AllocateMemory(
    size_t bytes, int device = kCurrentDevice);

// The same for host memory, which the current device copies at full speed.
absl::StatusOr<std::shared_ptr<void>> AllocatePinnedMemory(size_t bytes);

// Whether `pointer` is into the memory of any device, and not the host's.
bool IsDeviceMemory(const void* pointer);

// These two wait for the default stream, and return when the copy is done.
absl::Status CopyToDevice(void* to, const void* from, size_t bytes,
                          int device = kCurrentDevice);
absl::Status CopyToHost(void* to, const void* from, size_t bytes,
                        int device = kCurrentDevice);

// Waits for the work on a hipStream_t; null is the default stream.
absl::Status Synchronize(void* stream = nullptr, int device = kCurrentDevice);

}  // namespace morpho

#endif  // MORPHO_DEVICES_H_
