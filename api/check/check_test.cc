// That the checks can fail. command_test.py shows that they pass.

#include <cstdlib>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "runtime/gpu/stand_in_hip.h"

import morpho.check.kernel_checks;
import morpho.check.runtime_checks;
import morpho.check.separable;
import morpho.check.trial;
import morpho.plan;
import morpho.runtime;

namespace morpho::check {
namespace {

TEST(CheckTest, OneWrongOrMissingNumberIsSeen) {
  const Separable expected =
      ArraysOf({.shape = {5, 30, 40}, .axes = {1, 2}}).second;
  std::string stored = expected.Stored();
  EXPECT_TRUE(Compare(expected, stored).passes());
  stored[stored.size() - 2] ^= 1 << 6;
  EXPECT_FALSE(Compare(expected, stored).passes());
  stored = expected.Stored().replace(0, 4, 4, '\xff');
  EXPECT_FALSE(Compare(expected, stored).passes());
}

// It also shows that hipRTC compiles what they run, and that they keep HIP's
// rules.
TEST(CheckTest, EveryCheckFailsOnADeviceThatRunsNoKernel) {
  setenv("MORPHO_DEVICE", "hip", /*replace=*/1);
  setenv("MORPHO_CACHE_DIR", "off", /*replace=*/1);
  runtime::Device& device = *runtime::DefaultDevice().value();
  for (const auto list : {KernelChecks, RuntimeChecks}) {
    for (const Check& check : list(device, /*quick=*/true)) {
      // The stand-in is not thread-safe, and f64 shows nothing more.
      if (absl::StrContains(check.name, "streams: 8") ||
          absl::StrContains(check.name, "f64"))
        continue;
      const absl::StatusOr<Finding> finding = check.run();
      EXPECT_TRUE(finding.ok() ? !finding->passes()
                               : absl::IsDataLoss(finding.status()))
          << check.name << finding.status();
    }
  }
  EXPECT_THAT(stand_in::TheRecord().misuses, testing::IsEmpty());
}

}  // namespace
}  // namespace morpho::check
