// Random problems against FFTW. MORPHO_TRIALS sets how many.

#include <cstdlib>
#include <vector>

#include "absl/status/status_matchers.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

import morpho.test.random_trials;
import morpho.test.trial;

namespace morpho::test {
namespace {

TEST(PropertyTest, EveryProblemIsRightAndTouchesOnlyItsOwnMemory) {
  const char* text = std::getenv("MORPHO_TRIALS");
  const int count = text != nullptr ? std::stoi(text) : 800;
  std::vector<Trial> trials;
  trials.reserve(count);
  for (int seed = 0; seed < count; ++seed) trials.push_back(RandomTrial(seed));
  ABSL_EXPECT_OK(Check(trials));
}

}  // namespace
}  // namespace morpho::test
