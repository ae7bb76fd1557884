module;

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "tools/status_macros.h"

module morpho.runtime.executable;

import morpho.runtime.argument_checks;
import morpho.runtime.log;

namespace morpho::runtime {

std::vector<codegen::Entry> GenerateEntries(const assign::Schedule& schedule,
                                            const plan::Target& target) {
  std::vector<codegen::Entry> entries;
  for (const assign::Stretch& stretch : assign::KernelsOf(schedule)) {
    codegen::Entry& entry = entries.emplace_back();
    for (const assign::ScheduledPass& pass :
         std::span(schedule.passes)
             .subspan(stretch.first_pass, stretch.pass_count)) {
      entry.legs.push_back({codegen::Generate(pass.kernel, target),
                            plan::GroupCount(pass.kernel, 1),
                            assign::IsTemporary(pass.source),
                            assign::IsTemporary(pass.destination)});
    }
  }
  return entries;
}

Executable::Executable(Device& device, assign::Schedule schedule)
    : device_(device), schedule_(std::move(schedule)) {}

absl::StatusOr<std::unique_ptr<Executable>> Executable::Create(
    Device& device, assign::Schedule schedule) {
  std::vector<codegen::Entry> entries =
      GenerateEntries(schedule, device.target());
  std::unique_ptr<Executable> executable(
      new Executable(device, std::move(schedule)));
  MORPHO_ASSIGN_OR_RETURN(executable->tables_, UploadTables(device, entries));
  MORPHO_ASSIGN_OR_RETURN(executable->module_, device.Load(std::move(entries)));
  return executable;
}

absl::StatusOr<const Module*> Executable::UnalignedModule() const {
  const std::scoped_lock lock(unaligned_mutex_);
  if (unaligned_module_ == nullptr) {
    assign::Schedule schedule = schedule_;
    for (assign::ScheduledPass& pass : schedule.passes) {
      pass.kernel.input.paired &= assign::IsTemporary(pass.source);
      pass.kernel.output.paired &= assign::IsTemporary(pass.destination);
    }
    MORPHO_ASSIGN_OR_RETURN(
        unaligned_module_,
        device_.Load(GenerateEntries(schedule, device_.target())));
  }
  return unaligned_module_.get();
}

absl::Status Executable::Enqueue(Arguments arguments,
                                 std::optional<int> only_kernel) const {
  MORPHO_RETURN_IF_ERROR(CheckArguments(schedule_, arguments));
  const Module* kernels = module_.get();
  if (!IsAlignedForPairs(schedule_, arguments)) {
    MORPHO_ASSIGN_OR_RETURN(kernels, UnalignedModule());
  }
  Memory work;
  if (arguments.work == nullptr && schedule_.work_bytes() > 0) {
    MORPHO_ASSIGN_OR_RETURN(
        work, device_.AllocateOn(arguments.stream, schedule_.work_bytes()));
    arguments.work = work.get();
  }
  return ForEachLaunch(
      schedule_, device_.target(), tables_.regions, arguments,
      [&](const Launch& launch) {
        if (only_kernel.value_or(launch.kernel) != launch.kernel)
          return absl::OkStatus();
        return Logs(Topic::kProfile)
                   ? Profile(*kernels, launch, arguments.stream)
                   : kernels->Enqueue(launch, arguments.stream);
      });
}

absl::Status Executable::Profile(const Module& kernels, const Launch& launch,
                                 Stream stream) const {
  MORPHO_ASSIGN_OR_RETURN(const double seconds, device_.Time(stream, [&] {
    return kernels.Enqueue(launch, stream);
  }));
  const plan::Work& first =
      schedule_.passes[launch.legs.front().pass].shape.work;
  const plan::Work& last = schedule_.passes[launch.legs.back().pass].shape.work;
  const bool relay = launch.legs.size() > 1;
  const auto groups = static_cast<double>(launch.groups);
  const double bytes =
      first.load.useful_bytes * (relay ? first.groups : groups) +
      last.store.useful_bytes * (relay ? last.groups : groups);
  Log(Topic::kProfile,
      absl::StrFormat("kernel %d: %d groups, %.1f us, %.1f GB/s in and out",
                      launch.kernel + 1, launch.groups, 1e6 * seconds,
                      bytes / seconds / 1e9));
  return absl::OkStatus();
}

}  // namespace morpho::runtime
