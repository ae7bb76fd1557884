// A group made ready to run on one device.

module;

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.group_executable;

import morpho.assign.families;
import morpho.plan;
import morpho.runtime.device;
import morpho.runtime.executable;
import morpho.runtime.executor;
import morpho.runtime.kernels.plan_launches;

export namespace morpho::runtime {

// Any number of threads may run one at once, as with an Executable.
class GroupExecutable {
 public:
  // `own_plans` has the executable of each unshared member. Nothing is
  // compiled until it is needed.
  GroupExecutable(Device& device, assign::GroupSchedule schedule,
                  std::vector<std::shared_ptr<const Executable>> own_plans);

  Device& device() const { return executor_.device(); }
  const assign::GroupSchedule& schedule() const { return schedule_; }
  std::span<const std::shared_ptr<const Executable>> own_plans() const {
    return own_plans_;
  }
  int64_t work_bytes() const { return work_bytes_; }

  // Loads what an execution on aligned arrays needs, if it has not yet.
  absl::Status Prepare() const;

  // Checks `arguments`, but for their scale, which is not used; then enqueues
  // every member.
  absl::Status Execute(const Arguments& arguments) const;

 private:
  absl::StatusOr<std::span<const Loaded>> ModulesFor(bool unaligned) const;
  Arguments ArgumentsOfOwnPlan(size_t index, Arguments arguments) const;

  const assign::GroupSchedule schedule_;
  const std::vector<std::shared_ptr<const Executable>> own_plans_;
  int64_t work_bytes_ = 0;
  const Executor executor_;
};

}  // namespace morpho::runtime
