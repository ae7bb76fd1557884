#include <cstdint>
#include <vector>

#include "gtest/gtest.h"

import morpho.codegen;
import morpho.plan;
import morpho.runtime;
import morpho.runtime.sim.interpreter;
import morpho.test.profile;

namespace morpho::test {
namespace {

TEST(ProfileTest, CountsBankConflictsAndCacheLines) {
  const plan::Target target = plan::FindTarget("gfx942").value();
  const auto profile = [&](codegen::Space space, int64_t stride) {
    std::vector<int64_t> offsets(64);
    for (int lane = 0; lane < 64; ++lane) offsets[lane] = lane * stride;
    Profile sums;
    sums.Add({{},
              0,
              {.op = codegen::Op::kLoad, .space = space},
              nullptr,
              offsets,
              8},
             target);
    return sums;
  };
  EXPECT_EQ(profile(codegen::kLds, 8).lds_cycles, 4);
  EXPECT_EQ(profile(codegen::kLds, 128).lds_cycles, 64);
  EXPECT_EQ(profile(codegen::kLds, 128).ideal_lds_cycles, 4);
  EXPECT_EQ(profile(codegen::kInput, 8).transactions, 4);
  EXPECT_EQ(profile(codegen::kInput, 128).transactions, 64);
}

}  // namespace
}  // namespace morpho::test
