module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.runtime.tune.fused_tuner;

import morpho.assign;
import morpho.base.parallel;
import morpho.graph.planning.joint_shaping;
import morpho.runtime.device;
import morpho.runtime.tune.testbed;
import morpho.runtime.tune.tuner;

namespace morpho::runtime {
namespace {

// Near ranks are often much alike, so the later ones are spread out.
constexpr size_t kRanks[] = {0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48};

// For each rank, `schedule` with the recipes of that rank for `sweeps`.
std::vector<graph::Schedule> Contenders(const graph::Schedule& schedule,
                                        std::span<const int> sweeps,
                                        const plan::Target& target) {
  std::vector contenders(std::size(kRanks), schedule);
  for (const int sweep : sweeps) {
    const std::vector<graph::JointShaping> shapings = graph::JointShapingsOf(
        schedule, schedule.PassesOf(schedule.sweeps[sweep]), target);
    for (size_t index = 0; index < contenders.size(); ++index)
      contenders[index].sweeps[sweep].recipe = graph::RecipeOf(
          shapings[std::min(kRanks[index], shapings.size() - 1)], target);
  }
  return contenders;
}

// The number of the one kernel of `sweep`.
int KernelOf(const graph::Schedule& schedule, int sweep) {
  int count = 0;
  for (const graph::Sweep& earlier : std::span(schedule.sweeps).first(sweep)) {
    const auto& planned = schedule.passes[earlier.first_pass].planned;
    count += planned ? std::ssize(assign::KernelsOf(planned->plan)) : 1;
  }
  return count;
}

}  // namespace

absl::StatusOr<std::vector<FusedWinner>> RaceSweeps(
    const Executable& executable, std::span<const int> sweeps,
    Arguments arguments) {
  Device& device = executable.device();
  // All contenders share the work buffer, and report where nothing looks.
  const int64_t work_bytes =
      plan::RoundUp(executable.work_bytes(), sizeof(int64_t));
  MORPHO_ASSIGN_OR_RETURN(const Memory work,
                          device.Allocate(work_bytes + sizeof(int64_t)));
  arguments.work = work.get();
  arguments.work_bytes = work_bytes;
  arguments.report = work.get() + work_bytes;
  std::deque<Executable> contenders;
  for (graph::Schedule& schedule :
       Contenders(executable.schedule(), sweeps, device.target()))
    contenders.emplace_back(device, std::move(schedule));
  MORPHO_RETURN_IF_ERROR(TryParallelFor(
      std::ssize(contenders),
      [&](int64_t index) { return contenders[index].PrepareFor(arguments); }));

  std::vector<FusedWinner> winners;
  for (const int sweep : sweeps) {
    const int kernel = KernelOf(executable.schedule(), sweep);
    // It then finds in its buffers what it would in a whole run.
    MORPHO_RETURN_IF_ERROR(executable.Execute(arguments, {0, kernel}));
    FusedWinner& winner = winners.emplace_back();
    for (const Executable& contender : contenders) {
      const std::vector<std::string>& recipe =
          contender.schedule().sweeps[sweep].recipe;
      MORPHO_ASSIGN_OR_RETURN(
          const double seconds,
          MedianSeconds(device, arguments.stream, kTuningSamples, [&] {
            return contender.Execute(arguments, {kernel, kernel + 1});
          }));
      if (winner.recipe.empty()) winner = {recipe, seconds, seconds};
      if (seconds <
          std::min(winner.seconds, winner.usual_seconds / kLeastTuningGain))
        winner = {recipe, seconds, winner.usual_seconds};
    }
  }
  return winners;
}

}  // namespace morpho::runtime
