// Runs the kernels of a plan, a graph or a group on one device. Those three
// only check their callers' arguments, and say which kernels they need.

module;

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.executor;

export import morpho.runtime.kernels.loading;
import morpho.base.forks;
import morpho.runtime.device;
import morpho.runtime.kernels.launches;
import morpho.runtime.work_memory;

export namespace morpho::runtime {

// A status has a payload of this name if there was no work memory to borrow.
inline constexpr std::string_view kNoWorkMemory = "morpho/no-work-memory";

// What an execution can need other kernels for: arrays that are aligned only as
// their real numbers are, and a callback function on either side.
struct Needs {
  bool unaligned = false;
  bool load_function = false;
  bool store_function = false;
};

// Any number of threads may use one at once, each with a work buffer of its
// own.
class Executor {
 public:
  Executor(Device& device, int64_t work_bytes)
      : device_(device), work_bytes_(work_bytes), work_(device, work_bytes) {}

  Device& device() const { return device_; }

  // The `count` modules for `needs`. On first use they are loaded side by side,
  // each by `load`.
  absl::StatusOr<std::span<const Loaded>> ModulesFor(
      Needs needs, int count,
      absl::FunctionRef<absl::StatusOr<Loaded>(int)> load) const;

  // Enqueues all their launches, or those of `only_kernel`. With no work
  // buffer, one is borrowed. If the profile is logged, it waits for each
  // launch.
  absl::Status Enqueue(std::span<const Loaded> modules,
                       const Execution& execution,
                       std::optional<int> only_kernel = std::nullopt) const;

 private:
  static constexpr int kVariants = 8;

  Device& device_;
  const int64_t work_bytes_;
  mutable WorkMemory work_;
  mutable Mutex loading_;
  mutable std::array<std::vector<Loaded>, kVariants> variants_;
  mutable std::array<std::atomic<bool>, kVariants> loaded_ = {};
};

}  // namespace morpho::runtime
