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
constexpr size_t kPlans = 4;
// Near ranks are often much alike, so the later ones are spread out.
constexpr int kRanks[] = {0, 1, 2, 4, 8, 16};

absl::StatusOr<double> Seconds(Device& device, const assign::Plan& plan,
                               Testbed& bed) {
  MORPHO_ASSIGN_OR_RETURN(const auto executable,
                          Executable::Create(device, plan));
  return bed.Seconds(kTuningSamples,
                     [&] { return executable->Execute(bed.arguments()); });
}

// Takes each kernel from the one of `shapings`, of one plan, that is
// fastest at it.
absl::StatusOr<assign::Plan> Mix(Device& device,
                                 std::span<const assign::Plan> shapings,
                                 Testbed& bed) {
  assign::Plan mixture = shapings.front();
  const std::vector<assign::KernelPasses> kernels = assign::KernelsOf(mixture);
  std::vector<double> least(kernels.size(), INFINITY);
  for (const assign::Plan& plan : shapings) {
    MORPHO_ASSIGN_OR_RETURN(const auto executable,
                            Executable::Create(device, plan));
    MORPHO_ASSIGN_OR_RETURN(const std::vector<double> seconds,
                            KernelSeconds(*executable, bed));
    for (size_t kernel = 0; kernel < kernels.size(); ++kernel) {
      if (seconds[kernel] >= least[kernel]) continue;
      least[kernel] = seconds[kernel];
      const int first = kernels[kernel].first_pass;
      std::copy_n(plan.passes.begin() + first, kernels[kernel].pass_count,
                  mixture.passes.begin() + first);
    }
  }
  return mixture;
}

}  // namespace

std::vector<assign::Plan> Contenders(const plan::Problem& problem,
                                     const plan::Target& target,
                                     assign::Strategy strategy) {
  std::vector<assign::Plan> plans =
      assign::Plans(problem, target, strategy, kTuningSlack);
  if (const absl::StatusOr<assign::Plan> usual =
          assign::Assign(problem, target, strategy);
      usual.ok()) {
    const auto passes_and_sweep = [](const assign::Plan& plan) {
      const std::vector<std::string> recipe = assign::RecipeOf(plan);
      return std::pair(recipe[0], recipe[1]);
    };
    const auto same =
        std::ranges::find(plans, passes_and_sweep(*usual), passes_and_sweep);
    if (same != plans.end()) plans.erase(same);
    plans.insert(plans.begin(), *usual);
  }
  plans.resize(std::min(plans.size(), kPlans));
  std::vector<assign::Plan> contenders;
  for (const assign::Plan& plan : plans) {
    for (const int rank : kRanks) {
      // The usual shapes are those of a size class.
      contenders.push_back(
          contenders.empty() ? plan : assign::Reshaped(plan, target, rank));
    }
  }
  return contenders;
}

absl::StatusOr<Testbed> TestbedFor(Device& device,
                                   std::span<const assign::Plan> plans) {
  if (plans.empty()) {
    return absl::ResourceExhaustedError(
        "no kernel for this transform fits the device");
  }
  int64_t work_bytes = 0;
  for (const assign::Plan& plan : plans) {
    work_bytes = std::max(work_bytes, plan.work_bytes());
  }
  return Testbed::Create(device, plans.front().problem, work_bytes);
}

absl::StatusOr<std::vector<double>> KernelSeconds(const Executable& executable,
                                                  Testbed& bed) {
  // Each kernel then finds in its buffers what it would in a whole run.
  MORPHO_RETURN_IF_ERROR(executable.Execute(bed.arguments()));
  std::vector<double> seconds(assign::KernelsOf(executable.plan()).size());
  for (int kernel = 0; kernel < std::ssize(seconds); ++kernel) {
    MORPHO_ASSIGN_OR_RETURN(seconds[kernel], bed.Seconds(1, [&] {
      return executable.Execute(bed.arguments(), {kernel, kernel + 1});
    }));
  }
  return seconds;
}

absl::StatusOr<Winner> Race(Device& device,
                            std::span<const assign::Plan> contenders) {
  MORPHO_ASSIGN_OR_RETURN(Testbed bed, TestbedFor(device, contenders));
  MORPHO_ASSIGN_OR_RETURN(const double usual,
                          Seconds(device, contenders.front(), bed));
  Winner winner = {contenders.front(), usual, usual};
  for (size_t first = 0; first < contenders.size();
       first += std::size(kRanks)) {
    MORPHO_ASSIGN_OR_RETURN(
        assign::Plan mixture,
        Mix(device, contenders.subspan(first, std::size(kRanks)), bed));
    MORPHO_ASSIGN_OR_RETURN(const double seconds,
                            Seconds(device, mixture, bed));
    if (seconds < std::min(winner.seconds, usual / kLeastTuningGain)) {
      winner = {std::move(mixture), seconds, usual};
    }
  }
  return winner;
}

}  // namespace morpho::runtime
