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
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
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
};
// The timings of one kernel of one schedule, in different shapes.
using Rivals = std::vector<Timing>;
using Timings = std::map<std::string, Rivals>;

Timings ReadTimings(std::istream& lines) {
  Timings timings;
  for (std::string line; std::getline(lines, line);) {
    const nlohmann::json sample = nlohmann::json::parse(line);
    for (size_t index = 0; index < sample.at("kernels").size(); ++index) {
      const nlohmann::json& kernel = sample["kernels"][index];
      Timing timing = {.cycles_per_launch =
                           1e6 * absl::GetFlag(FLAGS_megahertz) *
                           sample.at("seconds").at(index).get<double>() /
                           kernel.at("launches").get<double>()};
      for (const nlohmann::json& pass : kernel.at("passes"))
        timing.passes.push_back(CountsFromJson(pass.dump()));
      const nlohmann::json& recipe = sample.at("recipe");
      timings[absl::StrCat(sample.at("case").dump(), recipe.at(0).dump(),
                           recipe.at(1).dump(), index)]
          .push_back(std::move(timing));
    }
  }
  return timings;
}

// log(predicted / measured).
double ErrorOf(const Timing& timing, const plan::Target& target) {
  double cycles = 0;
  for (const plan::Counts& counts : timing.passes)
    cycles += plan::Cycles(counts, target);
  return std::log(cycles / timing.cycles_per_launch);
}

// The mean size of the errors. An error that rivals do not share counts again,
// as only that can make the planner pick the wrong shape.
double Loss(const Timings& timings, const plan::Target& target) {
  constexpr double kUnsharedWeight = 1.5;
  // Smooth within the noise of a timing, so that the search does not stall at a
  // kink.
  constexpr double kNoise = 0.03;
  double loss = 0;
  double count = 0;
  std::vector<double> errors;
  for (const auto& [name, rivals] : timings) {
    errors.clear();
    double shared = 0;
    for (const Timing& timing : rivals)
      shared += errors.emplace_back(ErrorOf(timing, target)) /
                static_cast<double>(rivals.size());
    for (const double error : errors)
      loss += std::hypot(error, kNoise) +
              kUnsharedWeight * std::hypot(error - shared, kNoise);
    count += static_cast<double>(errors.size());
  }
  return loss / count;
}

void PrintErrors(std::string_view what, const Timings& timings,
                 const plan::Target& target) {
  std::vector<double> errors;
  double regret = 0;
  for (const auto& [name, rivals] : timings) {
    for (const Timing& timing : rivals)
      errors.push_back(std::abs(ErrorOf(timing, target)));
    const auto predicted = [&](const Timing& timing) {
      return timing.cycles_per_launch * std::exp(ErrorOf(timing, target));
    };
    regret +=
        std::log(std::ranges::min(rivals, {}, predicted).cycles_per_launch /
                 std::ranges::min(rivals, {}, &Timing::cycles_per_launch)
                     .cycles_per_launch);
  }
  if (errors.empty()) return;
  std::ranges::sort(errors);
  absl::PrintF(
      "%s: %d timings; median error %.1f%%, 90th percentile %.1f%%; the choice "
      "among rivals is %.1f%% slower than the best\n",
      what, errors.size(), 100 * std::expm1(errors[errors.size() / 2]),
      100 * std::expm1(errors[errors.size() * 9 / 10]),
      100 * std::expm1(regret / static_cast<double>(timings.size())));
}

// Scales one weight at a time, in ever smaller steps, while that helps.
plan::Target Fitted(const Timings& timings, plan::Target target) {
  double least = Loss(timings, target);
  for (const double step : {1.3, 1.1, 1.03, 1.01}) {
    for (double before = INFINITY; least < before - 1e-6;) {
      before = least;
      for (size_t move = 0; move < 2 * Numbers().size(); ++move) {
        auto numbers = std::bit_cast<Numbers>(target.weights);
        numbers[move / 2] *= move % 2 == 0 ? step : 1 / step;
        plan::Target trial = target;
        trial.weights = std::bit_cast<plan::Weights>(numbers);
        const double loss = Loss(timings, trial);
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
