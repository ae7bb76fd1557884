module;

#include <algorithm>
#include <cstddef>
#include <memory>
#include <mutex>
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
import morpho.runtime.plan_kernels;
import morpho.runtime.roster;

namespace morpho::runtime {

GroupExecutable::GroupExecutable(
    Device& device, assign::GroupSchedule schedule,
    std::vector<std::shared_ptr<const Executable>> loners)
    : device_(device),
      schedule_(std::move(schedule)),
      loners_(std::move(loners)) {
  for (const auto& loner : loners_)
    work_bytes_ = std::max(work_bytes_, loner->schedule().work_bytes());
}

absl::StatusOr<std::span<const GroupExecutable::Kernel>>
GroupExecutable::KernelsFor(bool unaligned) const {
  const std::scoped_lock lock(loading_);
  std::vector<Kernel>& kernels = variants_[unaligned];
  while (kernels.size() < schedule_.kernels.size()) {
    const assign::SharedKernel& shared = schedule_.kernels[kernels.size()];
    assign::Schedule schedule = shared.schedule;
    MORPHO_ASSIGN_OR_RETURN(Kernels own,
                            KernelsOf(schedule, device_.target(),
                                      !device_.is_simulated(), {unaligned}));
    MORPHO_ASSIGN_OR_RETURN(Loaded loaded, Load(device_, std::move(own)));
    MORPHO_ASSIGN_OR_RETURN(Memory roster,
                            AddRoster(device_, schedule_.group, shared.members,
                                      schedule.passes.front().kernel, loaded));
    kernels.push_back({std::move(loaded), std::move(roster)});
  }
  return kernels;
}

absl::Status GroupExecutable::Prepare() const {
  for (const auto& loner : loners_) MORPHO_RETURN_IF_ERROR(loner->Prepare());
  return KernelsFor(/*unaligned=*/false).status();
}

Arguments GroupExecutable::ArgumentsOfLoner(size_t index,
                                            Arguments arguments) const {
  const plan::PlacedMember& member =
      schedule_.group.members[schedule_.loners[index]];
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
  for (size_t index = 0; index < loners_.size(); ++index)
    MORPHO_RETURN_IF_ERROR(
        loners_[index]->PrepareFor(ArgumentsOfLoner(index, arguments)));
  const bool aligned = absl::c_all_of(
      schedule_.kernels, [&](const assign::SharedKernel& kernel) {
        return IsAlignedForPairs(kernel.schedule, arguments);
      });
  MORPHO_ASSIGN_OR_RETURN(const std::span<const Kernel> kernels,
                          KernelsFor(!aligned));

  for (size_t index = 0; index < loners_.size(); ++index)
    MORPHO_RETURN_IF_ERROR(
        loners_[index]->Execute(ArgumentsOfLoner(index, arguments)));
  PlanBuffers buffers;
  const Execution execution =
      ExecutionOf(group.members.front().problem,
                  {.input = arguments.input,
                   .output = arguments.output,
                   .backward = arguments.backward,
                   .stream = arguments.stream,
                   .conjugates_input = arguments.conjugates_input},
                  buffers);
  for (const Kernel& kernel : kernels)
    MORPHO_RETURN_IF_ERROR(kernel.loaded.Enqueue(device_, execution));
  return absl::OkStatus();
}

}  // namespace morpho::runtime
