// A plan's schedule made ready to run on one device.

module;

#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.executable;

import morpho.assign;
import morpho.plan;
import morpho.runtime.device;
import morpho.runtime.executor;
import morpho.runtime.kernels.plan_launches;

export namespace morpho::runtime {

// Compiled kernels and their tables. Any number of threads may run one at once,
// each with a work buffer of its own.
class Executable {
 public:
  // `schedule` must have been made for the target of `device`. Nothing is
  // compiled until it is needed.
  Executable(Device& device, assign::Schedule schedule)
      : schedule_(std::move(schedule)),
        executor_(device, schedule_.work_bytes()) {}

  // The same, and Prepare().
  static absl::StatusOr<std::unique_ptr<Executable>> Create(
      Device& device, assign::Schedule schedule);

  Device& device() const { return executor_.device(); }
  const assign::Schedule& schedule() const { return schedule_; }

  // Loads the kernels and tables that most executions need, if it has not yet.
  absl::Status Prepare() const { return ModulesFor(Needs()).status(); }

  // Checks `arguments`, and loads what an execution with them needs.
  absl::Status PrepareFor(const Arguments& arguments) const {
    return ModulesFor(arguments).status();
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
  absl::StatusOr<Loaded> LoadFor(Needs needs) const;
  absl::StatusOr<std::span<const Loaded>> ModulesFor(Needs needs) const;
  absl::StatusOr<std::span<const Loaded>> ModulesFor(
      const Arguments& arguments) const;
  absl::Status Enqueue(const Arguments& arguments,
                       std::optional<int> only_kernel) const;

  const assign::Schedule schedule_;
  const Executor executor_;
};

}  // namespace morpho::runtime
