module;

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.runtime.tune.tuner;

import morpho.assign.recipe;

namespace morpho::runtime {
namespace {

// Each is compiled at every rank, and the model seldom puts the best one lower.
constexpr size_t kSchedules = 4;
// Near ranks are often much alike, so the later ones are spread out.
constexpr int kRanks[] = {0, 1, 2, 4, 8, 16};
constexpr int kSamples = 5;
// A smaller gain may be noise.
constexpr double kLeastGain = 1.01;

absl::StatusOr<double> Seconds(Device& device, const assign::Schedule& schedule,
                               Testbed& bed) {
  MORPHO_ASSIGN_OR_RETURN(const auto executable,
                          Executable::Create(device, schedule));
  return bed.Seconds(kSamples,
                     [&] { return executable->Execute(bed.arguments()); });
}

// Takes each kernel from the one of `shapings`, of one schedule, that is
// fastest at it.
absl::StatusOr<assign::Schedule> Mix(Device& device,
                                     std::span<const assign::Schedule> shapings,
                                     Testbed& bed) {
  assign::Schedule mixture = shapings.front();
  const std::vector<assign::KernelPasses> kernels = assign::KernelsOf(mixture);
  std::vector<double> least(kernels.size(), INFINITY);
  for (const assign::Schedule& schedule : shapings) {
    MORPHO_ASSIGN_OR_RETURN(const auto executable,
                            Executable::Create(device, schedule));
    MORPHO_ASSIGN_OR_RETURN(const std::vector<double> seconds,
                            KernelSeconds(*executable, bed));
    for (size_t kernel = 0; kernel < kernels.size(); ++kernel) {
      if (seconds[kernel] >= least[kernel]) continue;
      least[kernel] = seconds[kernel];
      const int first = kernels[kernel].first_pass;
      std::copy_n(schedule.passes.begin() + first, kernels[kernel].pass_count,
                  mixture.passes.begin() + first);
    }
  }
  return mixture;
}

}  // namespace

std::vector<assign::Schedule> Contenders(const plan::Problem& problem,
                                         const plan::Target& target,
                                         assign::Strategy strategy) {
  std::vector<assign::Schedule> schedules =
      assign::Schedules(problem, target, strategy, kTuningSlack);
  if (const absl::StatusOr<assign::Schedule> usual =
          assign::Assign(problem, target, strategy);
      usual.ok()) {
    const auto passes_and_sweep = [](const assign::Schedule& schedule) {
      const std::vector<std::string> recipe = assign::RecipeOf(schedule);
      return std::pair(recipe[0], recipe[1]);
    };
    const auto same = std::ranges::find(schedules, passes_and_sweep(*usual),
                                        passes_and_sweep);
    if (same != schedules.end()) schedules.erase(same);
    schedules.insert(schedules.begin(), *usual);
  }
  schedules.resize(std::min(schedules.size(), kSchedules));
  std::vector<assign::Schedule> contenders;
  for (const assign::Schedule& schedule : schedules) {
    for (const int rank : kRanks) {
      // The usual shapes are those of a size class.
      contenders.push_back(contenders.empty()
                               ? schedule
                               : assign::Reshaped(schedule, target, rank));
    }
  }
  return contenders;
}

absl::StatusOr<Testbed> TestbedFor(
    Device& device, std::span<const assign::Schedule> schedules) {
  if (schedules.empty()) {
    return absl::ResourceExhaustedError(
        "no kernel for this transform fits the device");
  }
  int64_t work_bytes = 0;
  for (const assign::Schedule& schedule : schedules) {
    work_bytes = std::max(work_bytes, schedule.work_bytes());
  }
  return Testbed::Create(device, schedules.front().problem, work_bytes);
}

absl::StatusOr<std::vector<double>> KernelSeconds(const Executable& executable,
                                                  Testbed& bed) {
  // Each kernel then finds in its buffers what it would in a whole run.
  MORPHO_RETURN_IF_ERROR(executable.Execute(bed.arguments()));
  std::vector<double> seconds(assign::KernelsOf(executable.schedule()).size());
  for (int kernel = 0; kernel < std::ssize(seconds); ++kernel) {
    MORPHO_ASSIGN_OR_RETURN(seconds[kernel], bed.Seconds(1, [&] {
      return executable.ExecuteKernel(bed.arguments(), kernel);
    }));
  }
  return seconds;
}

absl::StatusOr<Winner> Race(Device& device,
                            std::span<const assign::Schedule> contenders) {
  MORPHO_ASSIGN_OR_RETURN(Testbed bed, TestbedFor(device, contenders));
  MORPHO_ASSIGN_OR_RETURN(const double usual,
                          Seconds(device, contenders.front(), bed));
  Winner winner = {contenders.front(), usual, usual};
  for (size_t first = 0; first < contenders.size();
       first += std::size(kRanks)) {
    MORPHO_ASSIGN_OR_RETURN(
        assign::Schedule mixture,
        Mix(device, contenders.subspan(first, std::size(kRanks)), bed));
    MORPHO_ASSIGN_OR_RETURN(const double seconds,
                            Seconds(device, mixture, bed));
    if (seconds < std::min(winner.seconds, usual / kLeastGain)) {
      winner = {std::move(mixture), seconds, usual};
    }
  }
  return winner;
}

}  // namespace morpho::runtime
