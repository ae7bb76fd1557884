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

import morpho.codegen;
import morpho.runtime.argument_checks;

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
    MORPHO_ASSIGN_OR_RETURN(Loaded loaded,
                            Load(device_, shared.schedule, unaligned));
    MORPHO_ASSIGN_OR_RETURN(Roster roster, MakeRoster(device_, schedule_.group,
                                                      shared.members, loaded));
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
  const auto region = [&](const void* pointer,
                          const plan::Footprint& footprint) {
    const int bytes = plan::Bytes(group.scalar);
    return Region{static_cast<std::byte*>(const_cast<void*>(pointer)),
                  footprint.first * bytes, (footprint.last + 1) * bytes};
  };
  PassArguments given;
  given.arrays[codegen::kInput] =
      region(arguments.input[0], group.footprints.input);
  given.arrays[codegen::kOutput] =
      region(arguments.output[0], group.footprints.output);
  given.reals = FactorsOf(group.members.front().problem,
                          {.backward = arguments.backward,
                           .conjugates_input = arguments.conjugates_input});
  for (const auto& [loaded, roster] : kernels) {
    given.tables = roster.tables;
    MORPHO_RETURN_IF_ERROR(ForEachPart(
        0, roster.groups, loaded.schedule.passes.front().kernel.threads,
        device_.target(), given, [&](const Launch& launch) {
          return loaded.kernels->Enqueue(launch, arguments.stream);
        }));
  }
  return absl::OkStatus();
}

}  // namespace morpho::runtime
