// Fits the cost model's weights to the lines that calibrate printed, read from
// stdin, and prints them in the order of plan::Weights.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <fstream>
#include <iostream>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "nlohmann/json.hpp"

import morpho.bench.calibration.counts_json;
import morpho.plan;

ABSL_FLAG(std::string, target, "sm_90", "The architecture that was timed.");
ABSL_FLAG(std::string, held_out, "",
          "More such lines, on which the error is reported but not fitted.");
ABSL_FLAG(double, megahertz, 1980, "Its clock.");

namespace morpho::bench {
namespace {

using Numbers = std::array<double, sizeof(plan::Weights) / sizeof(double)>;

struct Timing {
  std::vector<plan::Counts> passes;
  double cycles_per_launch = 0;
  double launches = 1;
};
// The timings of one kernel of one schedule, in different shapes.
using Rivals = std::vector<Timing>;
// Those of each kernel of a schedule, and those of each schedule of a case.
using Schedule = std::vector<Rivals>;
using Case = std::map<std::string, Schedule>;
using Timings = std::map<std::string, Case>;

Timings ReadTimings(std::istream& lines) {
  Timings timings;
  for (std::string line; std::getline(lines, line);) {
    const nlohmann::json sample = nlohmann::json::parse(line);
    const nlohmann::json& recipe = sample.at("recipe");
    const nlohmann::json& kernels = sample.at("kernels");
    Schedule& schedule = timings[sample.at("case").dump()][absl::StrCat(
        recipe.at(0).dump(), recipe.at(1).dump(), kernels.size())];
    schedule.resize(kernels.size());
    for (size_t index = 0; index < kernels.size(); ++index) {
      Timing& timing = schedule[index].emplace_back();
      timing.launches = kernels[index].at("repeats").get<double>();
      timing.cycles_per_launch = 1e6 * absl::GetFlag(FLAGS_megahertz) *
                                 sample.at("seconds").at(index).get<double>() /
                                 timing.launches;
      for (const nlohmann::json& pass : kernels[index].at("passes"))
        timing.passes.push_back(CountsFromJson(pass.dump()));
    }
  }
  return timings;
}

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

Errors ErrorsOf(const Timings& timings, const plan::Target& target,
                double sharpness) {
  Errors errors;
  const auto choices_of = [&](const Rivals& rivals) {
    std::vector<Cycles> choices;
    double shared = 0;
    for (const Timing& timing : rivals) {
      Cycles& cycles =
          choices.emplace_back(0, timing.launches * timing.cycles_per_launch);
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
  for (const auto& [name, schedules] : timings) {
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
                     static_cast<double>(timings.size());
  }
  return errors;
}

// The mean size of the errors. An error that rivals do not share counts again,
// as only that can make the planner pick the wrong shape, and so does the time
// that its choices lose.
double Loss(const Timings& timings, const plan::Target& target) {
  constexpr double kUnsharedWeight = 1.5;
  constexpr double kRegretWeight = 4;
  // Smooth within the noise of a timing, so that the search does not stall at a
  // kink.
  constexpr double kNoise = 0.03;
  constexpr double kSharpness = 100;
  const Errors errors = ErrorsOf(timings, target, kSharpness);
  double loss = 0;
  for (size_t index = 0; index < errors.whole.size(); ++index)
    loss += std::hypot(errors.whole[index], kNoise) +
            kUnsharedWeight * std::hypot(errors.unshared[index], kNoise);
  return loss / static_cast<double>(errors.whole.size()) +
         kRegretWeight * errors.regret;
}

void PrintErrors(std::string_view what, const Timings& timings,
                 const plan::Target& target) {
  if (timings.empty()) return;
  auto [errors, unshared, regret] = ErrorsOf(timings, target, INFINITY);
  for (double& error : errors) error = std::abs(error);
  std::ranges::sort(errors);
  absl::PrintF(
      "%s: %d timings; median error %.1f%%, 90th percentile %.1f%%; the chosen "
      "plan is %.1f%% slower than the best\n",
      what, errors.size(), 100 * std::expm1(errors[errors.size() / 2]),
      100 * std::expm1(errors[errors.size() * 9 / 10]),
      100 * std::expm1(regret));
}

// Scales one weight at a time, in ever smaller steps, while that helps. A
// weight of which the timings say little stays near its start.
plan::Target Fitted(const Timings& timings, plan::Target target) {
  constexpr double kInertia = 0.005;
  const auto start = std::bit_cast<Numbers>(target.weights);
  double least = Loss(timings, target);
  for (const double step : {1.3, 1.1, 1.03, 1.01}) {
    for (double before = INFINITY; least < before - 1e-6;) {
      before = least;
      for (size_t move = 0; move < 2 * Numbers().size(); ++move) {
        auto numbers = std::bit_cast<Numbers>(target.weights);
        numbers[move / 2] *= move % 2 == 0 ? step : 1 / step;
        plan::Target trial = target;
        trial.weights = std::bit_cast<plan::Weights>(numbers);
        double loss = Loss(timings, trial);
        for (size_t index = 0; index < numbers.size(); ++index)
          loss +=
              kInertia * std::pow(std::log(numbers[index] / start[index]), 2);
        if (loss < least) std::tie(least, target) = std::pair(loss, trial);
      }
    }
  }
  return target;
}

absl::Status Run() {
  MORPHO_ASSIGN_OR_RETURN(const plan::Target target,
                          plan::FindTarget(absl::GetFlag(FLAGS_target)));
  const std::string path = absl::GetFlag(FLAGS_held_out);
  std::ifstream file(path);
  if (!path.empty() && !file) return Invalid("cannot read ", path);
  const Timings held_out = ReadTimings(file);
  const Timings timings = ReadTimings(std::cin);
  if (timings.empty()) return Invalid("there are no timings on stdin");
  PrintErrors("built-in weights", timings, target);
  PrintErrors("built-in weights, held out", held_out, target);
  const plan::Target fitted = Fitted(timings, target);
  PrintErrors("new weights", timings, fitted);
  PrintErrors("new weights, held out", held_out, fitted);
  for (const double number : std::bit_cast<Numbers>(fitted.weights))
    absl::PrintF("%.3g\n", number);
  return absl::OkStatus();
}

}  // namespace
}  // namespace morpho::bench

int main(int count, char** arguments) try {
  absl::ParseCommandLine(count, arguments);
  const absl::Status status = morpho::bench::Run();
  if (status.ok()) return 0;
  std::cerr << "fit: " << status.message() << "\n";
  return 1;
} catch (const nlohmann::json::exception& error) {
  std::cerr << "fit: the input is not from calibrate: " << error.what() << "\n";
  return 1;
}
