module;

#include <cstddef>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.runtime.kernels.plan_kernels;

import morpho.codegen;
import morpho.runtime.kernels.plan_launches;
import morpho.runtime.kernels.unspilling;
import morpho.twiddle;

namespace morpho::runtime {
namespace {

// The other schedules that are tried, and how much slower they may be.
constexpr size_t kMostStandIns = 4;
constexpr double kStandInSlack = 1.5;

assign::Schedule Adapted(assign::Schedule schedule, const Variant& variant) {
  for (assign::ScheduledPass& pass : schedule.passes) {
    for (const plan::Side side : plan::kSides) {
      plan::Access& access = pass.kernel.accesses[side];
      if (variant.unaligned && !assign::IsTemporary(pass.buffers[side]) &&
          access.callback == plan::Callback::kNone)
        access.paired = false;
    }
  }
  return schedule;
}

// Makes `schedule` what `trial` is with shapes that do not spill. Null if there
// are none.
absl::StatusOr<std::shared_ptr<const void>> Reshape(
    assign::Schedule trial, const plan::Target& target, const Variant& variant,
    assign::Schedule& schedule) {
  const std::vector<assign::KernelPasses> kernels = assign::KernelsOf(trial);
  trial = Adapted(std::move(trial), variant);
  const auto reshape = [&](int index,
                           int rank) -> std::optional<codegen::Entry> {
    std::optional<assign::Shaping> shaping =
        assign::ShapingOf(trial, target, rank);
    if (!shaping) return std::nullopt;
    const assign::Schedule other =
        Adapted(assign::Shaped(trial, *std::move(shaping), target), variant);
    absl::c_copy(kernels[index].in(other), kernels[index].in(trial).begin());
    return GenerateEntry(trial, kernels[index], target, variant.generate);
  };
  MORPHO_ASSIGN_OR_RETURN(
      const Unspilled found,
      Unspill(GenerateEntries(trial, target, variant.generate), reshape,
              target));
  if (found.binary == nullptr) return nullptr;
  for (size_t index = 0; index < kernels.size(); ++index) {
    for (assign::ScheduledPass& pass : kernels[index].in(trial))
      pass.kernel.occupancy = found.entries[index].main().occupancy;
  }
  schedule = std::move(trial);
  return found.binary;
}

// Other schedules that can stand in for `schedule` unnoticed: they fit its work
// buffer, and have as many kernels for a tuner to time.
std::vector<assign::Schedule> StandIns(const assign::Schedule& schedule,
                                       const plan::Target& target) {
  // No other passes take any length.
  if (schedule.passes.front().kernel.length) return {};
  plan::Problem problem = schedule.problem;
  problem.work_limit = schedule.work_bytes();
  std::vector<assign::Schedule> others = assign::Schedules(
      problem, target, assign::Strategy::kBalance, kStandInSlack);
  std::erase_if(others, [&](const assign::Schedule& other) {
    return assign::KernelsOf(other).size() !=
           assign::KernelsOf(schedule).size();
  });
  if (others.size() > kMostStandIns) others.resize(kMostStandIns);
  return others;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const void>> Unspill(assign::Schedule& schedule,
                                                    const plan::Target& target,
                                                    const Variant& variant) {
  if (!target.shuns_scratch ||
      schedule.passes.front().route.callbacks.input != plan::Callback::kNone ||
      schedule.passes.back().route.callbacks.output != plan::Callback::kNone)
    return nullptr;
  auto binary = Reshape(schedule, target, variant, schedule);
  const auto spills = [&] { return binary.ok() && *binary == nullptr; };
  if (!spills()) return binary;
  plan::Target frugal = target;
  frugal.has_large_butterflies = false;
  if (std::optional<assign::Shaping> shaping =
          assign::ShapingOf(schedule, frugal))
    binary = Reshape(assign::Shaped(schedule, *std::move(shaping), frugal),
                     frugal, variant, schedule);
  if (!spills()) return binary;
  for (assign::Schedule& other : StandIns(schedule, target)) {
    if (spills()) binary = Reshape(std::move(other), target, variant, schedule);
  }
  return binary;
}

absl::StatusOr<Kernels> KernelsOf(assign::Schedule& schedule,
                                  const plan::Target& target, bool compiles,
                                  const Variant& variant) {
  Kernels kernels;
  schedule = Adapted(std::move(schedule), variant);
  if (compiles) {
    MORPHO_ASSIGN_OR_RETURN(kernels.binary, Unspill(schedule, target, variant));
  }
  for (const assign::ScheduledPass& pass : schedule.passes)
    MORPHO_RETURN_IF_ERROR(plan::Verify(pass.kernel, target));
  kernels.entries = GenerateEntries(schedule, target, variant.generate);
  kernels.launches = LaunchesOf(schedule);
  kernels.BindTables(
      [&](const twiddle::Table& table) -> std::optional<Binding> {
        if (table.content != twiddle::Content::kSpectrum) return std::nullopt;
        return Binding{.buffer = kSpectrumBuffer,
                       .end = plan::SpectrumBytes(schedule.problem)};
      });
  return kernels;
}

}  // namespace morpho::runtime
