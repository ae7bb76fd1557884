#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "morpho/fft.h"

import morpho.api.translation;
import morpho.assign;
import morpho.calibration.fitting;
import morpho.calibration.rates;
import morpho.calibration.sampling;
import morpho.plan;
import morpho.runtime;

namespace morpho::calibration {
namespace {

// Each number times up to 3 or 1 / 3.
plan::Target Scrambled(plan::Target target, uint32_t seed) {
  std::mt19937 random(seed);
  for (const auto& [name, number] : plan::CalibratedNumbers(target))
    *number *= std::pow(3, 0x1p-31 * static_cast<double>(random()) - 1);
  return target;
}

// As a card that follows `truth` would time the rivals of `model`.
std::vector<Case> Imagined(uint32_t seed, const plan::Target& model,
                           const plan::Target& truth) {
  std::vector<Case> cases;
  for (const Problem& problem : RandomProblems(30, seed, 256 << 20)) {
    Rivals& rivals = cases.emplace_back()[""].emplace_back();
    for (const assign::Plan& plan :
         RivalsFor(api::Canonical(problem).value(), model)) {
      Timing& timing = rivals.emplace_back();
      for (const assign::PlannedPass& pass : plan.passes) {
        timing.passes.push_back(pass.shape.counts);
        timing.cycles += plan::Cycles(pass.shape.counts, truth);
      }
    }
  }
  return cases;
}

TEST(CalibrationTest, AFitFindsTheModelOfAnImaginedCard) {
  const plan::Target truth = plan::FindTarget("gfx942").value();
  const plan::Target start = Scrambled(truth, 1);
  const std::vector<Case> others = Imagined(2, truth, truth);
  EXPECT_GT(MedianError(others, start), 0.15);
  EXPECT_LT(
      MedianError(others, Fitted(Imagined(1, start, truth), start, start)),
      0.05);
}

TEST(CalibrationTest, ThePlansOfAnyProfileAreRight) {
  runtime::Device& device = *runtime::DefaultDevice().value();
  const std::vector<Problem> problems = {{.shape = {3, 1000}, .axes = {1}},
                                         {.shape = {2, 90, 120},
                                          .axes = {1, 2},
                                          .precision = Precision::kF64,
                                          .domain = Domain::kReal}};
  const auto timed =
      TimePlans(device, problems, [&](const plan::Problem& problem) {
        return RivalsFor(problem, Scrambled(device.target(), 3));
      });
  ASSERT_TRUE(timed.ok()) << timed.status();
  EXPECT_THAT(*timed, testing::ElementsAre(testing::SizeIs(testing::Gt(2)),
                                           testing::SizeIs(testing::Gt(2))));
}

TEST(CalibrationTest, AWrongResultEndsIt) {
  runtime::Device& device = *runtime::DefaultDevice().value();
  const auto timed = TimePlans(
      device, {{{.shape = {4, 64}, .axes = {1}}}},
      [&](const plan::Problem& problem) {
        const plan::Problem fewer =
            api::Canonical({.shape = {3, 64}, .axes = {1}}).value();
        return std::vector{RivalsFor(problem, device.target()).front(),
                           RivalsFor(fewer, device.target()).front()};
      });
  EXPECT_THAT(timed.status().message(),
              testing::HasSubstr("has a relative error of"));
}

TEST(CalibrationTest, RatesBecomeThoseOfAUnitAndACycle) {
  runtime::Device& device = *runtime::DefaultDevice().value();
  EXPECT_GT(MeasureRates(device, 4096).value().doubles, 0);
  const plan::Target target =
      WithRates(device.target(),
                {.memory = 10, .cache = 20, .singles = 64, .doubles = 32});
  EXPECT_DOUBLE_EQ(target.memory_bytes_per_cycle, 10);
  EXPECT_DOUBLE_EQ(target.double_operations_per_cycle, 32);
}

}  // namespace
}  // namespace morpho::calibration
