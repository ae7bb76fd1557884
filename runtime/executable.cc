module;

#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tools/status_macros.h"

module morpho.runtime.executable;

import morpho.runtime.argument_checks;

namespace morpho::runtime {

std::vector<codegen::Program> GeneratePrograms(const assign::Schedule& schedule,
                                               const plan::Target& target) {
  std::vector<codegen::Program> programs;
  programs.reserve(schedule.passes.size());
  for (const assign::ScheduledPass& pass : schedule.passes) {
    programs.push_back(codegen::Generate(pass.kernel, target));
  }
  return programs;
}

Executable::Executable(Device& device, assign::Schedule schedule)
    : device_(device), schedule_(std::move(schedule)) {}

absl::StatusOr<std::unique_ptr<Executable>> Executable::Create(
    Device& device, assign::Schedule schedule) {
  std::vector<codegen::Program> programs =
      GeneratePrograms(schedule, device.target());
  std::unique_ptr<Executable> executable(
      new Executable(device, std::move(schedule)));
  MORPHO_ASSIGN_OR_RETURN(executable->tables_, UploadTables(device, programs));
  MORPHO_ASSIGN_OR_RETURN(executable->module_,
                          device.Load(std::move(programs)));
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
        device_.Load(GeneratePrograms(schedule, device_.target())));
  }
  return unaligned_module_.get();
}

absl::Status Executable::Execute(Arguments arguments) const {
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
  return ForEachLaunch(schedule_, device_.target(), arguments,
                       [&](Launch& launch) {
                         launch.tables = tables_.regions[launch.kernel];
                         return kernels->Enqueue(launch, arguments.stream);
                       });
}

}  // namespace morpho::runtime
