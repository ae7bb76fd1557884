// A group made ready to run on one device.

module;

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.group_executable;

import morpho.assign.families;
import morpho.base.forks;
import morpho.plan;
import morpho.runtime.device;
import morpho.runtime.executable;
import morpho.runtime.plan_launches;
import morpho.runtime.loading;

export namespace morpho::runtime {

// Any number of threads may run one at once, as with an Executable.
class GroupExecutable {
 public:
  // `loners` has the executable of each of those of `schedule`. Nothing is
  // compiled until it is needed.
  GroupExecutable(Device& device, assign::GroupSchedule schedule,
                  std::vector<std::shared_ptr<const Executable>> loners);

  Device& device() const { return device_; }
  const assign::GroupSchedule& schedule() const { return schedule_; }
  std::span<const std::shared_ptr<const Executable>> loners() const {
    return loners_;
  }
  int64_t work_bytes() const { return work_bytes_; }

  // Loads what an execution on aligned arrays needs, if it has not yet.
  absl::Status Prepare() const;

  // Checks `arguments`, but for their scale, which is not used; then enqueues
  // every member.
  absl::Status Execute(const Arguments& arguments) const;

 private:
  struct Kernel {
    Loaded loaded;
    Memory roster;
  };

  // Each variant is loaded on first use.
  absl::StatusOr<std::span<const Kernel>> KernelsFor(bool unaligned) const;
  Arguments ArgumentsOfLoner(size_t index, Arguments arguments) const;

  Device& device_;
  const assign::GroupSchedule schedule_;
  const std::vector<std::shared_ptr<const Executable>> loners_;
  int64_t work_bytes_ = 0;
  mutable Mutex loading_;
  mutable std::array<std::vector<Kernel>, 2> variants_;
};

}  // namespace morpho::runtime
