// Random problems against FFTW. MORPHO_TRIALS sets how many.

#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status_matchers.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tools/status_matchers.h"

import morpho.test.fused_trials;
import morpho.test.random_trials;
import morpho.test.trial;

namespace morpho::test {
namespace {

std::vector<Trial> Trials(absl::FunctionRef<Trial(uint64_t)> make) {
  const char* text = std::getenv("MORPHO_TRIALS");
  const int count = text != nullptr ? std::stoi(text) : 800;
  std::vector<Trial> trials;
  trials.reserve(count);
  for (int seed = 0; seed < count; ++seed) trials.push_back(make(seed));
  return trials;
}

std::vector<Trial> TrialsOf(Family family) {
  return Trials([&](uint64_t seed) { return RandomTrial(family, seed); });
}

TEST(PropertyTest, EveryProblemIsRightAndTouchesOnlyItsOwnMemory) {
  ABSL_EXPECT_OK(
      Check(Trials([](uint64_t seed) { return RandomTrial(seed); })));
}

TEST(PropertyTest, PaddingAndCropping) {
  ABSL_EXPECT_OK(Check(TrialsOf(Family::kPadded)));
}

TEST(PropertyTest, IntegersWindowsAndMeasures) {
  ABSL_EXPECT_OK(Check(TrialsOf(Family::kTyped)));
}

TEST(PropertyTest, CosinesAndSines) {
  ABSL_EXPECT_OK(Check(TrialsOf(Family::kTrigonometric)));
}

TEST(PropertyTest, Convolutions) {
  ABSL_EXPECT_OK(Check(TrialsOf(Family::kConvolution)));
}

}  // namespace
}  // namespace morpho::test
