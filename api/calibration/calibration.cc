module;

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "base/status_macros.h"
#include "morpho/fft.h"

module morpho.calibration;

import morpho.api.translation;
import morpho.assign;
import morpho.assign.recipe;
import morpho.calibration.fitting;
import morpho.calibration.sampling;

namespace morpho::calibration {
namespace {

// Of the time, for the problems that are fitted to.
constexpr double kFittedShare = 0.72;
constexpr int kMostHeldOut = 100;
constexpr uint32_t kHeldOutSeed = 1 << 20;
// A fit is made again once the cases have grown by this factor.
constexpr double kGrowth = 1.5;
// The rounds take turns at these, so that the model learns what a pipeline
// misses.
constexpr double kPipelineShares[] = {0.5, 0.3, 0.7};

// Well beyond the cache, and with room for a reference and the temporaries.
int64_t InputBytes(const runtime::Device& device) {
  return std::min(std::max<int64_t>(256 << 20, 2 * device.target().cache_bytes),
                  device.memory_bytes() / 16);
}

Case CaseOf(std::span<const Sample> samples, double hertz) {
  Case timings;
  for (const auto& [plan, kernel_seconds, seconds] : samples) {
    const std::vector<std::string> recipe = assign::RecipeOf(plan);
    const std::vector<assign::KernelPasses> kernels = assign::KernelsOf(plan);
    std::vector<Rivals>& rivals =
        timings[absl::StrCat(recipe[0], recipe[1], kernels.size())];
    rivals.resize(kernels.size());
    // The kernels of a sweep find the cache otherwise when each is timed alone.
    const double scale =
        hertz * seconds / absl::c_accumulate(kernel_seconds, 0.0);
    for (size_t index = 0; index < kernels.size(); ++index) {
      Timing& timing = rivals[index].emplace_back();
      timing.cycles = scale * kernel_seconds[index];
      timing.launches = kernels[index].sweep.repeats();
      for (const assign::PlannedPass& pass : kernels[index].in(plan))
        timing.passes.push_back(pass.shape.counts);
    }
  }
  return timings;
}

// `target` with the share for which it expects `problems` to be fastest.
plan::Target WithPipelineShare(plan::Target target,
                               std::span<const Problem> problems) {
  std::array<double, std::size(kPipelineShares)> totals = {};
  ParallelFor(std::ssize(totals), [&](int64_t index) {
    plan::Target trial = target;
    trial.weights.pipeline_share = kPipelineShares[index];
    for (const Problem& problem : problems)
      totals[index] += std::log(assign::CyclesOf(
          api::Canonical(problem).value(), trial, assign::Strategy::kBalance));
  });
  target.weights.pipeline_share =
      kPipelineShares[absl::c_min_element(totals) - totals.begin()];
  return target;
}

// `target` with no profile.
plan::Target BuiltIn(plan::Target target) {
  plan::Target known =
      plan::FindTarget(target.name)
          .value_or(plan::FamilyOf(target.name).value_or(target));
  const auto numbers = plan::CalibratedNumbers(known);
  auto next = numbers.begin();
  for (const auto& [name, number] : plan::CalibratedNumbers(target))
    *number = *next++->second;
  return target;
}

class Calibrator {
 public:
  Calibrator(runtime::Device& device, absl::Duration budget,
             absl::FunctionRef<void(double)> progress)
      : device_(device),
        budget_(budget),
        progress_(progress),
        bytes_(InputBytes(device)) {}

  absl::StatusOr<Calibration> Run() && {
    MORPHO_ASSIGN_OR_RETURN(result_.rates, MeasureRates(device_, bytes_));
    MORPHO_RETURN_IF_ERROR(Fit());
    MORPHO_RETURN_IF_ERROR(Test());
    progress_(1);
    return result_;
  }

 private:
  // Calls `round` with 0, 1 and so on, while it returns true and another as
  // long as the longest would end within the share `until` of the time.
  absl::Status Repeat(double until,
                      absl::FunctionRef<absl::StatusOr<bool>(uint32_t)> round) {
    double longest = 0;
    for (uint32_t number = 0;; ++number) {
      const double begin = Spent();
      progress_(std::min(begin, 1.0));
      MORPHO_ASSIGN_OR_RETURN(const bool goes_on, round(number));
      longest = std::max(longest, Spent() - begin);
      if (!goes_on || Spent() + longest > until) return absl::OkStatus();
    }
  }
  double Spent() const {
    return absl::FDivDuration(absl::Now() - start_, budget_);
  }

  // Enough to keep all cores compiling.
  std::vector<Problem> ProblemsOf(uint32_t seed) const {
    return RandomProblems(
        std::clamp<int>(std::thread::hardware_concurrency(), 2, 16), seed,
        bytes_);
  }

  absl::Status Fit() {
    const plan::Target prior = WithRates(device_.target(), result_.rates);
    plan::Target& target = result_.target = prior;
    std::vector<Case> cases;
    size_t fitted = 0;
    MORPHO_RETURN_IF_ERROR(
        Repeat(kFittedShare, [&](uint32_t round) -> absl::StatusOr<bool> {
          plan::Target trial = target;
          trial.weights.pipeline_share =
              kPipelineShares[round % std::size(kPipelineShares)];
          MORPHO_ASSIGN_OR_RETURN(const auto timed,
                                  TimePlans(device_, ProblemsOf(round),
                                            [&](const plan::Problem& problem) {
                                              return RivalsFor(problem, trial);
                                            }));
          for (const auto& samples : timed)
            cases.push_back(CaseOf(samples, result_.rates.Hertz(target)));
          if (static_cast<double>(cases.size()) >
              kGrowth * static_cast<double>(fitted)) {
            target = Fitted(cases, prior, target);
            fitted = cases.size();
          }
          return true;
        }));
    if (cases.empty())
      return absl::ResourceExhaustedError(
          "the card has too little free memory to calibrate");
    target = WithPipelineShare(Fitted(cases, prior, target),
                               RandomProblems(kMostHeldOut / 2, 0, bytes_));
    result_.fitted = std::ssize(cases);
    result_.error_before = MedianError(cases, prior);
    result_.error = MedianError(cases, target);
    return absl::OkStatus();
  }

  absl::Status Test() {
    const std::array targets = {result_.target, device_.target(),
                                BuiltIn(device_.target())};
    std::array<double, 3> logarithms = {};
    const auto choices = [&](const plan::Problem& problem) {
      std::vector<assign::Plan> plans;
      for (const plan::Target& target : targets) {
        absl::StatusOr<assign::Plan> plan =
            assign::Assign(problem, target, assign::Strategy::kBalance);
        if (!plan.ok()) return std::vector<assign::Plan>();
        plans.push_back(*std::move(plan));
      }
      return plans;
    };
    MORPHO_RETURN_IF_ERROR(
        Repeat(1, [&](uint32_t round) -> absl::StatusOr<bool> {
          MORPHO_ASSIGN_OR_RETURN(
              const auto timed,
              TimePlans(device_, ProblemsOf(kHeldOutSeed + round), choices));
          for (const auto& samples : timed) {
            for (size_t index = 0; index < targets.size(); ++index)
              logarithms[index] += std::log(samples[index].seconds);
          }
          return (result_.held_out += std::ssize(timed)) < kMostHeldOut;
        }));
    const int count = std::max(result_.held_out, 1);
    result_.gain = std::exp((logarithms[1] - logarithms[0]) / count);
    result_.gain_on_built_in =
        std::exp((logarithms[2] - logarithms[0]) / count);
    return absl::OkStatus();
  }

  runtime::Device& device_;
  const absl::Time start_ = absl::Now();
  const absl::Duration budget_;
  const absl::FunctionRef<void(double)> progress_;
  const int64_t bytes_;
  Calibration result_;
};

}  // namespace

absl::StatusOr<Calibration> Calibrate(
    runtime::Device& device, absl::Duration budget,
    absl::FunctionRef<void(double)> progress) {
  return Calibrator(device, budget, progress).Run();
}

}  // namespace morpho::calibration
