module;

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.calibration.fitting;

namespace morpho::calibration {
namespace {

// A number's start counts as much as this many cases.
constexpr double kInertia = 0.1;
// No fit takes a number further from there, and no step gains less.
constexpr double kMostFactor = 30;
constexpr double kLeastGain = 1e-5;

// Of something that the planner could choose.
struct Cycles {
  double predicted = 0;
  double measured = 0;
};

// What the planner gets from `choices`, if it takes each with a weight of
// predicted^-`sharpness`.
Cycles Chosen(const std::vector<Cycles>& choices, double sharpness) {
  const double least =
      std::ranges::min(choices, {}, &Cycles::predicted).predicted;
  double weights = 0;
  double measured = 0;
  for (const Cycles& choice : choices) {
    const double weight = std::pow(least / choice.predicted, sharpness);
    weights += weight;
    measured += weight * choice.measured;
  }
  return {least, measured / weights};
}

struct Errors {
  // For each timing, log(predicted / measured), and the part of that which its
  // rivals do not share.
  std::vector<double> whole;
  std::vector<double> unshared;
  // The mean over the cases of log(the chosen plan's time / the best's).
  double regret = 0;
};

Errors ErrorsOf(std::span<const Case> cases, const plan::Target& target,
                double sharpness) {
  Errors errors;
  const auto choices_of = [&](const Rivals& rivals) {
    std::vector<Cycles> choices;
    double shared = 0;
    for (const Timing& timing : rivals) {
      Cycles& cycles = choices.emplace_back(0, timing.cycles);
      for (const plan::Counts& counts : timing.passes)
        cycles.predicted += timing.launches * plan::Cycles(counts, target);
      shared += errors.whole.emplace_back(
          std::log(cycles.predicted / cycles.measured));
    }
    for (const double error : std::span(errors.whole).last(rivals.size()))
      errors.unshared.push_back(error -
                                shared / static_cast<double>(rivals.size()));
    return choices;
  };
  for (const Case& schedules : cases) {
    std::vector<Cycles> plans;
    double best = INFINITY;
    for (const auto& [words, schedule] : schedules) {
      Cycles& plan = plans.emplace_back();
      double least = 0;
      for (const Rivals& rivals : schedule) {
        const std::vector<Cycles> choices = choices_of(rivals);
        const Cycles chosen = Chosen(choices, sharpness);
        plan.predicted += chosen.predicted;
        plan.measured += chosen.measured;
        least += std::ranges::min(choices, {}, &Cycles::measured).measured;
      }
      best = std::min(best, least);
    }
    errors.regret += std::log(Chosen(plans, sharpness).measured / best) /
                     static_cast<double>(cases.size());
  }
  return errors;
}

// The mean size of the errors. An error that rivals do not share counts again,
// as only that can make the planner pick the wrong shape, and so does the time
// that its choices lose.
double Loss(std::span<const Case> cases, const plan::Target& target) {
  constexpr double kUnsharedWeight = 1.5;
  constexpr double kRegretWeight = 4;
  // Smooth within the noise of a timing, so that the search does not stall at a
  // kink.
  constexpr double kNoise = 0.03;
  constexpr double kSharpness = 100;
  const Errors errors = ErrorsOf(cases, target, kSharpness);
  double loss = 0;
  for (size_t index = 0; index < errors.whole.size(); ++index)
    loss += std::hypot(errors.whole[index], kNoise) +
            kUnsharedWeight * std::hypot(errors.unshared[index], kNoise);
  return loss / static_cast<double>(errors.whole.size()) +
         kRegretWeight * errors.regret;
}

}  // namespace

double MedianError(std::span<const Case> cases, const plan::Target& target) {
  std::vector<double> errors = ErrorsOf(cases, target, INFINITY).whole;
  for (double& error : errors) error = std::abs(error);
  absl::c_sort(errors);
  return std::expm1(errors.at(errors.size() / 2));
}

// It scales one number at a time, in ever smaller steps, while that helps.
plan::Target Fitted(std::span<const Case> cases, plan::Target prior,
                    plan::Target target) {
  const auto starts = plan::CalibratedNumbers(prior);
  const auto numbers = plan::CalibratedNumbers(target);
  const auto loss = [&] {
    double moved = 0;
    for (size_t index = 0; index < numbers.size(); ++index) {
      const double exponent =
          std::log(*numbers[index].second / *starts[index].second);
      moved += std::abs(exponent) > std::log(kMostFactor) ? INFINITY
                                                          : exponent * exponent;
    }
    return Loss(cases, target) +
           kInertia * moved / static_cast<double>(cases.size());
  };
  double least = loss();
  for (const double step : {1.5, 1.2, 1.07, 1.02}) {
    for (double before = INFINITY; least < before - kLeastGain;) {
      before = least;
      for (const auto& [name, number] : numbers) {
        for (const double factor : {step, 1 / step}) {
          const double old = std::exchange(*number, *number * factor);
          const double trial = loss();
          if (trial < least)
            least = trial;
          else
            *number = old;
        }
      }
    }
  }
  return target;
}

}  // namespace morpho::calibration
