// Fits the cost model's weights to the lines that bench/calibrate printed, read
// from stdin, and prints them in the order of plan::Weights.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <iostream>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "nlohmann/json.hpp"

import morpho.bench.calibration.counts_json;
import morpho.plan;

ABSL_FLAG(std::string, target, "sm_90", "The architecture that was timed.");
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

std::map<std::string, Rivals> ReadTimings() {
  std::map<std::string, Rivals> timings;
  for (std::string line; std::getline(std::cin, line);) {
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

// The mean size of the errors in the logarithm. An error that rivals do not
// share counts again, as only that can make the planner pick the wrong shape.
double Loss(const std::map<std::string, Rivals>& timings,
            const plan::Target& target, const Numbers& numbers) {
  // Smooth near zero, so that the search does not stall at a kink.
  const auto size = [](double error) { return std::hypot(error, 0.03); };
  double loss = 0;
  double count = 0;
  std::vector<double> errors;
  for (const auto& [name, rivals] : timings) {
    errors.clear();
    double shared = 0;
    for (const Timing& timing : rivals) {
      double cycles = 0;
      for (const plan::Counts& work : timing.passes)
        cycles +=
            plan::Cycles(work, target, std::bit_cast<plan::Weights>(numbers));
      shared +=
          errors.emplace_back(std::log(cycles / timing.cycles_per_launch)) /
          static_cast<double>(rivals.size());
    }
    for (const double error : errors)
      loss += size(error) + 1.5 * size(error - shared);
    count += static_cast<double>(errors.size());
  }
  return loss / count;
}

void Fit(const std::map<std::string, Rivals>& timings,
         const plan::Target& target) {
  auto numbers = std::bit_cast<Numbers>(plan::kFittedWeights);
  double least = Loss(timings, target, numbers);
  absl::PrintF("loss %.4f before\n", least);
  for (const double step : {1.3, 1.1, 1.03, 1.01}) {
    for (double before = INFINITY; least < before - 1e-6;) {
      before = least;
      for (size_t move = 0; move < 2 * numbers.size(); ++move) {
        Numbers trial = numbers;
        trial[move / 2] *= move % 2 == 0 ? step : 1 / step;
        const double loss = Loss(timings, target, trial);
        if (loss < least) std::tie(least, numbers) = std::pair(loss, trial);
      }
    }
  }
  absl::PrintF("loss %.4f with\n", least);
  for (const double number : numbers) absl::PrintF("%.3g\n", number);
}

}  // namespace
}  // namespace morpho::bench

int main(int count, char** arguments) try {
  absl::ParseCommandLine(count, arguments);
  const auto target = morpho::plan::FindTarget(absl::GetFlag(FLAGS_target));
  if (!target.ok()) {
    std::cerr << "fit: " << target.status().message() << "\n";
    return 1;
  }
  morpho::bench::Fit(morpho::bench::ReadTimings(), *target);
} catch (const nlohmann::json::exception& error) {
  std::cerr << "fit: the input is not from calibrate: " << error.what() << "\n";
  return 1;
}
