// What the device file of a vendor's kernel driver tells: whether the machine
// has such a GPU, and whether this process can use it.

module;

#include "absl/status/status.h"

export module morpho.runtime.gpu.kernel_driver;

export namespace morpho::runtime {

inline constexpr char kAmdDeviceFile[] = "/dev/kfd";
inline constexpr char kNvidiaDeviceFile[] = "/dev/nvidiactl";

// `absence` says that a runtime found no library or no GPU. It is returned if
// there is no `device_file`, or if a variable hides GPUs. Otherwise a GPU is
// there that cannot be used, and the error is of another kind.
absl::Status ExplainAbsence(const absl::Status& absence,
                            const char* device_file);

// Whether this process has AMD's `device_file` open from before a fork.
bool IsInherited(const char* device_file);

}  // namespace morpho::runtime
