module;

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"

module morpho.runtime.executable;

import morpho.base.cancellation;
import morpho.base.parallel;
import morpho.codegen;
import morpho.graph.planning.plans;
import morpho.plan;
import morpho.runtime.argument_checks;
import morpho.runtime.kernels.roster;
import morpho.runtime.kernels.sweep_kernels;
import morpho.runtime.log;

namespace morpho::runtime {
namespace {

// What `launch` reads at its start and writes at its end. A pipeline's launches
// are credited with equal shares.
double BytesOf(const Launches& launches, const Launch& launch) {
  const auto& integers = launch.passes.front().integers;
  const auto bytes = [&](const PassArguments& given, plan::Side side) {
    const PassLaunches& pass = launches.passes[given.pass];
    if (launch.passes.size() == 1)
      return pass.bytes[side] * static_cast<double>(launch.groups);
    const int64_t rounds =
        integers[codegen::kSlices] +
        (std::ssize(launch.passes) - 1) * integers[codegen::kLag];
    return pass.bytes[side] *
           static_cast<double>(
               plan::DivideUp(pass.slice_lines, pass.tile_lines) *
               integers[codegen::kSlices]) /
           static_cast<double>(
               plan::DivideUp(rounds, launch.groups / launch.numbers.back()));
  };
  return bytes(launch.passes.front(), plan::Side::kInput) +
         bytes(launch.passes.back(), plan::Side::kOutput);
}

absl::Status Profile(Device& device, const Loaded& loaded, const Launch& launch,
                     Stream stream, int first_kernel) {
  MORPHO_ASSIGN_OR_RETURN(const double seconds, device.Time(stream, [&] {
    return loaded.module->Enqueue(launch, stream);
  }));
  Log(Topic::kProfile,
      absl::StrFormat("kernel %d: %d groups, %.1f us, %.1f GB/s in and out",
                      first_kernel + launch.kernel + 1, launch.groups,
                      1e6 * seconds,
                      BytesOf(loaded.launches, launch) / seconds / 1e9));
  return absl::OkStatus();
}

// The sweeps of `schedule`, with one of each kind first. Equal ones share a
// kernel, and threads that all waited for it would leave the others uncompiled.
std::vector<int> UnlikeSweepsFirst(const graph::Schedule& schedule) {
  std::map<std::vector<int>, int> seen;
  std::vector<int> repeats;
  for (const graph::Sweep& sweep : schedule.sweeps) {
    const graph::Pass& pass = schedule.passes[sweep.first_pass];
    std::vector<int> kind = {pass.descends};
    for (const graph::Task& task : pass.tasks)
      kind.push_back(task.instructions);
    repeats.push_back(seen[kind]++);
  }
  std::vector<int> order(repeats.size());
  absl::c_iota(order, 0);
  std::ranges::stable_sort(order, {},
                           [&](int sweep) { return repeats[sweep]; });
  return order;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Executable>> Executable::Create(
    Device& device, assign::Plan plan) {
  auto executable =
      std::make_unique<Executable>(device, graph::ScheduleOf(std::move(plan)));
  MORPHO_RETURN_IF_ERROR(executable->Prepare());
  return executable;
}

absl::StatusOr<Loaded> Executable::LoadSweep(const graph::Sweep& sweep,
                                             Needs needs) const {
  MORPHO_RETURN_IF_ERROR(CheckNotCancelled());
  MORPHO_ASSIGN_OR_RETURN(Kernels kernels,
                          KernelsOf(schedule_, sweep, device_.target(),
                                    !device_.is_simulated(), needs));
  const std::optional<assign::Plan> plan = std::move(kernels.plan);
  MORPHO_ASSIGN_OR_RETURN(Loaded loaded, Load(device_, std::move(kernels)));
  if (const auto& planned = schedule_.passes[sweep.first_pass].planned;
      planned && planned->group != nullptr) {
    MORPHO_ASSIGN_OR_RETURN(
        loaded.roster, AddRoster(device_, *planned->group, planned->members,
                                 plan.value().passes.front().kernel, loaded));
  }
  return loaded;
}

absl::StatusOr<Executable::Modules> Executable::ModulesFor(Needs needs) const {
  const int variant =
      needs.unaligned + 2 * needs.functions.input + 4 * needs.functions.output;
  if (loaded_[variant]) return variants_[variant];
  const std::scoped_lock lock(loading_);
  if (loaded_[variant]) return variants_[variant];
  std::vector<Loaded> modules(schedule_.sweeps.size());
  const std::vector<int> order = UnlikeSweepsFirst(schedule_);
  const auto load = [&](int64_t turn) -> absl::Status {
    MORPHO_ASSIGN_OR_RETURN(modules[order[turn]],
                            LoadSweep(schedule_.sweeps[order[turn]], needs));
    return absl::OkStatus();
  };
  MORPHO_RETURN_IF_ERROR(TryParallelFor(std::ssize(modules), load));
  for (Loaded& each : modules) each.binary = nullptr;
  variants_[variant] = std::move(modules);
  loaded_[variant] = true;
  return variants_[variant];
}

absl::StatusOr<Executable::Modules> Executable::ModulesFor(
    const Arguments& arguments) const {
  MORPHO_ASSIGN_OR_RETURN(const Needs needs,
                          CheckArguments(schedule_, arguments));
  return ModulesFor(needs);
}

absl::Status Executable::Enqueue(Modules modules, const Arguments& arguments,
                                 KernelRange range) const {
  int kernels = 0;
  for (const Loaded& loaded : modules) {
    const int first = kernels;
    MORPHO_RETURN_IF_ERROR(ForEachLaunch(
        loaded.launches, device_.target(), arguments,
        [&](const Launch& launch) {
          kernels = first + launch.kernel + 1;
          if (kernels <= range.first || kernels > range.end)
            return absl::OkStatus();
          return Logs(Topic::kProfile)
                     ? Profile(device_, loaded, launch, arguments.stream, first)
                     : loaded.module->Enqueue(launch, arguments.stream);
        }));
  }
  return absl::OkStatus();
}

absl::Status Executable::Execute(const Arguments& arguments,
                                 KernelRange range) const {
  MORPHO_ASSIGN_OR_RETURN(const Modules modules, ModulesFor(arguments));
  return schedule_.report && arguments.report == nullptr
             ? EnqueueAndCheck(modules, arguments, range)
             : EnqueueWithWork(modules, arguments, range);
}

absl::Status Executable::EnqueueAndCheck(Modules modules, Arguments arguments,
                                         KernelRange range) const {
  MORPHO_ASSIGN_OR_RETURN(const auto capture,
                          device_.CaptureOf(arguments.stream));
  if (capture)
    return absl::FailedPreconditionError(
        "a captured graph could not report an index that is out of range, or a "
        "point that is not finite; clip the indices, and set the points before "
        "the capture");
  const std::scoped_lock lock(reporting_);
  if (report_ == nullptr) {
    MORPHO_ASSIGN_OR_RETURN(report_, device_.AllocatePinned(sizeof(int64_t)));
  }
  arguments.report = report_.get();
  *static_cast<int64_t*>(arguments.report) = 0;
  MORPHO_RETURN_IF_ERROR(EnqueueWithWork(modules, arguments, range));
  MORPHO_RETURN_IF_ERROR(device_.Synchronize(arguments.stream));
  const int64_t extent = *static_cast<int64_t*>(arguments.report);
  if (extent < 0) return Invalid("a point is not finite");
  return extent == 0 ? absl::OkStatus()
                     : absl::OutOfRangeError(absl::StrCat(
                           "an index is out of range for an axis of ", extent,
                           " elements"));
}

absl::Status Executable::EnqueueWithWork(Modules modules,
                                         const Arguments& arguments,
                                         KernelRange range) const {
  if (arguments.work != nullptr || work_bytes() == 0)
    return Enqueue(modules, arguments, range);
  const absl::StatusOr<Memory> work = work_.Borrow(arguments.stream);
  if (absl::IsResourceExhausted(work.status())) {
    absl::Status status = absl::ResourceExhaustedError(
        absl::StrCat("no work memory: ", work.status().message()));
    status.SetPayload(kNoWorkMemory, {});
    return status;
  }
  MORPHO_RETURN_IF_ERROR(work.status());
  Arguments with_work = arguments;
  with_work.work = work->get();
  return Enqueue(modules, with_work, range);
}

std::vector<std::string> Executable::Words() const {
  std::vector<std::string> words;
  for (const Loaded& loaded : variants_.front())
    words.insert(words.end(), loaded.words.begin(), loaded.words.end());
  return words;
}

}  // namespace morpho::runtime
