#include <algorithm>
#include <cstdint>
#include <iterator>
#include <random>
#include <set>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

import morpho.plan.integers;
import morpho.plan.tree.factoring;

namespace morpho::plan {
namespace {

using ::testing::ElementsAre;

TEST(IntegersTest, FactorsAndDivisors) {
  EXPECT_THAT(PrimeFactors(360), ElementsAre(2, 2, 2, 3, 3, 5));
  EXPECT_THAT(PrimeFactors(2147483647), ElementsAre(2147483647));
  EXPECT_EQ(LargestPrimeFactor(1), 1);
  EXPECT_THAT(Divisors(12), ElementsAre(1, 2, 3, 4, 6, 12));
  EXPECT_THAT(SmoothNumbers(10, 16), ElementsAre(10, 12, 14, 15, 16));
}

TEST(IntegersTest, ModularProductsDoNotOverflow) {
  constexpr int64_t kModulus = (int64_t{1} << 61) - 1;
  EXPECT_EQ(MultiplyModulo(kModulus - 1, kModulus - 2, kModulus), 2);
}

TEST(IntegersTest, AnInverseModuloUndoesItsNumber) {
  for (const int64_t value : {1, 7, 63, 145})
    EXPECT_EQ(InverseModulo(value, 16) * value % 16, 1);
}

TEST(IntegersTest, APrimitiveRootReachesEveryResidue) {
  for (const int64_t prime : {3, 41, 257, 1009}) {
    std::set<int64_t> reached;
    for (int64_t power = 1; reached.insert(power).second;) {
      power = power * PrimitiveRoot(prime) % prime;
    }
    EXPECT_EQ(std::ssize(reached), prime - 1);
  }
}

TEST(IntegersTest, SmallOddPartsLieFourToAnOctave) {
  EXPECT_EQ(CeilingWithOddPartBelow(2049, 8), 2560);
  EXPECT_EQ(CeilingWithOddPartBelow(2560, 8), 2560);
  EXPECT_EQ(FloorWithOddPartBelow(2047, 8), 1792);
  EXPECT_EQ(FloorWithOddPartBelow(2047, 2), 1024);
}

TEST(IntegersTest, AReciprocalDividesExactly) {
  constexpr int64_t kMost = (int64_t{1} << 31) - 1;
  std::mt19937 random(1);
  for (int trial = 0; trial < 10000; ++trial) {
    const int64_t divisor =
        1 + static_cast<int64_t>(random() >> (1 + trial % 31));
    const auto [multiplier, shift] = ReciprocalOf(divisor);
    ASSERT_LT(multiplier, int64_t{1} << 32);
    const int64_t multiple = kMost / divisor * divisor;
    for (const uint64_t dividend :
         {kMost, multiple, std::max<int64_t>(multiple - 1, 0), divisor - 1})
      ASSERT_EQ(2 * dividend * multiplier >> 32 >> shift, dividend / divisor)
          << divisor;
  }
}

TEST(FactoringTest, RadicesAreFewAndEven) {
  EXPECT_THAT(Radices(4096, 32), ElementsAre(16, 16, 16));
  EXPECT_THAT(Radices(1000, 16), ElementsAre(10, 10, 10));
  EXPECT_THAT(Radices(31 * 8, 8), ElementsAre(31, 8));
}

TEST(FactoringTest, CoprimeRadicesShareAPrimeOnlyIfTheyMust) {
  EXPECT_THAT(CoprimeRadices(1008, 16), ElementsAre(16, 9, 7));
  EXPECT_THAT(CoprimeRadices(126, 16), ElementsAre(14, 9));
  EXPECT_THAT(CoprimeRadices(768, 16), ElementsAre(16, 16, 3));
}

}  // namespace
}  // namespace morpho::plan
