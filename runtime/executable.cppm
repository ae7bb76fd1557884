// A schedule made ready to run on one device.

module;

#include <array>
#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.executable;

import morpho.assign;
import morpho.base.forks;
import morpho.codegen;
import morpho.plan;
import morpho.runtime.device;
import morpho.runtime.plan_launches;
import morpho.runtime.loading;
import morpho.runtime.work_memory;

export namespace morpho::runtime {

// Compiled kernels and their tables. Any number of threads may run one at once,
// each with a work buffer of its own.
class Executable {
 public:
  // `schedule` must have been made for the target of `device`. Nothing is
  // compiled until it is needed.
  Executable(Device& device, assign::Schedule schedule)
      : device_(device),
        schedule_(std::move(schedule)),
        work_(device, schedule_.work_bytes()) {}

  // The same, and Prepare().
  static absl::StatusOr<std::unique_ptr<Executable>> Create(
      Device& device, assign::Schedule schedule);

  Device& device() const { return device_; }
  const assign::Schedule& schedule() const { return schedule_; }

  // Loads the kernels and tables that most executions need, if it has not yet.
  absl::Status Prepare() const {
    return VariantFor(Needs{false, false, false}).status();
  }

  // Checks `arguments`, and loads what an execution with them needs.
  absl::Status PrepareFor(const Arguments& arguments) const {
    return VariantFor(arguments).status();
  }

  // Checks `arguments`, then enqueues the transform. Without a work buffer, one
  // is borrowed. If the profile is logged, it waits for each launch.
  absl::Status Execute(const Arguments& arguments) const {
    return Enqueue(arguments, std::nullopt);
  }

  // The same for only the launches of one kernel, so that it can be timed.
  absl::Status ExecuteKernel(const Arguments& arguments, int kernel) const {
    return Enqueue(arguments, kernel);
  }

 private:
  // What an execution can need other kernels for: arrays that are aligned only
  // as their real numbers are, and a callback function on either side.
  struct Needs {
    bool unaligned = false;
    bool load_function = false;
    bool store_function = false;

    int index() const {
      return unaligned + 2 * load_function + 4 * store_function;
    }
  };
  static constexpr int kVariants = 8;

  absl::StatusOr<Loaded> LoadFor(Needs needs) const;

  // Each is loaded on first use.
  absl::StatusOr<const Loaded*> VariantFor(Needs needs) const;
  absl::StatusOr<const Loaded*> VariantFor(const Arguments& arguments) const;

  absl::Status Enqueue(Arguments arguments,
                       std::optional<int> only_kernel) const;

  Device& device_;
  const assign::Schedule schedule_;
  mutable WorkMemory work_;
  mutable Mutex loading_;
  mutable std::array<Loaded, kVariants> variants_;
  mutable std::array<std::atomic<bool>, kVariants> loaded_ = {};
};

}  // namespace morpho::runtime
