module;

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.runtime.group_executable;

import morpho.assign;
import morpho.runtime.argument_checks;
import morpho.runtime.kernels.plan_kernels;
import morpho.runtime.kernels.roster;

namespace morpho::runtime {

GroupExecutable::GroupExecutable(
    Device& device, assign::GroupSchedule schedule,
    std::vector<std::shared_ptr<const Executable>> own_plans)
    : schedule_(std::move(schedule)),
      own_plans_(std::move(own_plans)),
      executor_(device, /*work_bytes=*/0) {
  for (const auto& own_plan : own_plans_)
    work_bytes_ = std::max(work_bytes_, own_plan->schedule().work_bytes());
}

absl::StatusOr<std::span<const Loaded>> GroupExecutable::ModulesFor(
    bool unaligned) const {
  return executor_.ModulesFor(
      {unaligned}, std::ssize(schedule_.kernels),
      [&](int index) -> absl::StatusOr<Loaded> {
        assign::SharedKernel shared = schedule_.kernels[index];
        MORPHO_ASSIGN_OR_RETURN(
            Kernels kernels, KernelsOf(shared.schedule, device().target(),
                                       !device().is_simulated(), {unaligned}));
        MORPHO_ASSIGN_OR_RETURN(Loaded loaded,
                                Load(device(), std::move(kernels)));
        MORPHO_ASSIGN_OR_RETURN(
            loaded.roster,
            AddRoster(device(), schedule_.group, shared.members,
                      shared.schedule.passes.front().kernel, loaded));
        return loaded;
      });
}

absl::Status GroupExecutable::Prepare() const {
  for (const auto& own_plan : own_plans_)
    MORPHO_RETURN_IF_ERROR(own_plan->Prepare());
  return ModulesFor(/*unaligned=*/false).status();
}

Arguments GroupExecutable::ArgumentsOfOwnPlan(size_t index,
                                              Arguments arguments) const {
  const plan::PlacedMember& member =
      schedule_.group.members[schedule_.unshared[index]];
  const int bytes = plan::Bytes(schedule_.group.scalar);
  arguments.input[0] = static_cast<const std::byte*>(arguments.input[0]) +
                       member.offsets.input * bytes;
  arguments.output[0] = static_cast<std::byte*>(arguments.output[0]) +
                        member.offsets.output * bytes;
  arguments.scale = member.scale;
  return arguments;
}

absl::Status GroupExecutable::Execute(const Arguments& arguments) const {
  const plan::Group& group = schedule_.group;
  if (group.members.empty()) return absl::OkStatus();
  MORPHO_RETURN_IF_ERROR(CheckArguments(group, work_bytes_, arguments));
  for (size_t index = 0; index < own_plans_.size(); ++index)
    MORPHO_RETURN_IF_ERROR(
        own_plans_[index]->PrepareFor(ArgumentsOfOwnPlan(index, arguments)));
  const bool aligned = absl::c_all_of(
      schedule_.kernels, [&](const assign::SharedKernel& kernel) {
        return IsAlignedForPairs(kernel.schedule, arguments);
      });
  MORPHO_ASSIGN_OR_RETURN(const auto modules, ModulesFor(!aligned));

  for (size_t index = 0; index < own_plans_.size(); ++index)
    MORPHO_RETURN_IF_ERROR(
        own_plans_[index]->Execute(ArgumentsOfOwnPlan(index, arguments)));
  PlanBuffers buffers;
  const Execution execution =
      ExecutionOf(group.members.front().problem,
                  {.input = arguments.input,
                   .output = arguments.output,
                   .backward = arguments.backward,
                   .stream = arguments.stream,
                   .conjugates_input = arguments.conjugates_input},
                  buffers);
  return executor_.Enqueue(modules, execution);
}

}  // namespace morpho::runtime
