module;

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.runtime.unspilling;

import morpho.runtime.entries;
import morpho.runtime.gpu.compiler;
import morpho.runtime.log;

namespace morpho::runtime {
namespace {

// The last shape that is tried. Near ranks are much alike, so they double.
constexpr int kLastRank = 32;
// The other schedules that are tried, and how much slower they may be.
constexpr size_t kMostStandIns = 4;
constexpr double kStandInSlack = 1.5;

bool HasCallback(const assign::Schedule& schedule) {
  return schedule.passes.front().route.callbacks.input !=
             plan::Callback::kNone ||
         schedule.passes.back().route.callbacks.output != plan::Callback::kNone;
}

// Leaves each thread of `passes` more registers; false if it has all it can.
bool GiveRegisters(std::span<assign::ScheduledPass> passes,
                   const plan::Target& target) {
  const int threads = passes.front().kernel.threads;
  int occupancy = passes.front().kernel.occupancy;
  const int waves = plan::SimdWaves(threads, occupancy, target);
  if (waves * target.simds * target.wave_size * target.thread_registers <=
      target.unit_registers)
    return false;
  while (occupancy > 0 && plan::SimdWaves(threads, occupancy, target) == waves)
    --occupancy;
  if (occupancy == 0) return false;
  for (assign::ScheduledPass& pass : passes) pass.kernel.occupancy = occupancy;
  return true;
}

// As Unspill(), but with the passes that `schedule` has. Null if every shape
// spills.
absl::StatusOr<std::shared_ptr<const Binary>> Reshape(
    assign::Schedule& schedule, const plan::Target& target, Adapter adapt) {
  const std::vector<assign::KernelPasses> kernels = assign::KernelsOf(schedule);
  assign::Schedule trial = schedule;
  std::vector<int> ranks(kernels.size());
  std::shared_ptr<const Binary> binary;
  for (bool spills = true; std::exchange(spills, false);) {
    adapt(trial);
    MORPHO_ASSIGN_OR_RETURN(
        binary, CompileAndHold(SourceOf(trial, target), target.name));
    for (int index = 0; index < std::ssize(kernels); ++index) {
      // A damaged code object is noticed when it is loaded.
      const int bytes = ResourcesOf(*binary, index, target.name)
                            .value_or(Resources())
                            .scratch_bytes;
      if (bytes == 0) continue;
      spills = true;
      Log(Topic::kCompile, absl::StrCat("kernel ", index + 1, " spills ", bytes,
                                        " bytes, and is replaced"));
      const assign::KernelPasses& kernel = kernels[index];
      if (GiveRegisters(kernel.in(trial), target)) continue;
      ranks[index] = std::max(1, 2 * ranks[index]);
      std::optional<assign::Shaping> shaping =
          assign::ShapingOf(schedule, target, ranks[index]);
      if (ranks[index] > kLastRank || !shaping) return nullptr;
      const assign::Schedule other =
          assign::Shaped(schedule, *std::move(shaping), target);
      absl::c_copy(kernel.in(other), kernel.in(trial).begin());
    }
  }
  schedule = std::move(trial);
  return binary;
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
                                                    Adapter adapt) {
  if (!target.shuns_scratch || HasCallback(schedule)) return nullptr;
  MORPHO_ASSIGN_OR_RETURN(std::shared_ptr<const Binary> binary,
                          Reshape(schedule, target, adapt));
  if (binary != nullptr) return binary;
  const auto replace = [&](assign::Schedule other,
                           const plan::Target& limits) -> absl::Status {
    if (binary != nullptr) return absl::OkStatus();
    MORPHO_ASSIGN_OR_RETURN(binary, Reshape(other, limits, adapt));
    if (binary != nullptr) schedule = std::move(other);
    return absl::OkStatus();
  };
  plan::Target frugal = target;
  frugal.has_large_butterflies = false;
  if (std::optional<assign::Shaping> shaping =
          assign::ShapingOf(schedule, frugal))
    MORPHO_RETURN_IF_ERROR(
        replace(assign::Shaped(schedule, *std::move(shaping), frugal), frugal));
  if (binary != nullptr) return binary;
  for (assign::Schedule& other : StandIns(schedule, target))
    MORPHO_RETURN_IF_ERROR(replace(std::move(other), target));
  return binary;
}

}  // namespace morpho::runtime
