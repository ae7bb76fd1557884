#include "gtest/gtest.h"

import morpho.plan.integers;
import morpho.plan.schemes.factorings;

namespace morpho::plan {
namespace {

TEST(FactoringsTest, RaderServesAPrimeAfterASmoothNumber) {
  const Factoring factoring = Factorings(2 * 257, 16).front();
  ASSERT_EQ(factoring.size(), 2);
  EXPECT_EQ(factoring[1], (Factor{257, Method::kRader, {16, 16}}));
}

TEST(FactoringsTest, BluesteinPadsEnough) {
  for (const Factoring& factoring : Factorings(2039, 16)) {
    ASSERT_EQ(factoring.size(), 1);
    EXPECT_EQ(factoring[0].method, Method::kBluestein);
    EXPECT_GE(Product(factoring[0].radices), 2 * 2039 - 2);
  }
}

}  // namespace
}  // namespace morpho::plan
