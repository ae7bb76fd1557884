#include "gtest/gtest.h"

import morpho.plan.problem;
import morpho.plan.problem.canonical;
import morpho.plan.tree.edge;

namespace morpho::plan {
namespace {

Edge EdgeOf(const Description& description, Side side) {
  return PlainEdge(MakeProblem(description).value(), 0, side);
}

TEST(EdgeTest, PaddingHoldsPartOfTheAxis) {
  const Description padded = {.shape = {16},
                              .stored_shapes = {.input = {10}},
                              .firsts = {.input = {3}}};
  EXPECT_EQ(EdgeOf(padded, Side::kInput),
            (Edge{.length = 16, .range = {2, 12}, .inner = Range{2, 8}}));
  EXPECT_EQ(EdgeOf(padded, Side::kOutput),
            (Edge{.length = 16, .range = {0, 16}}));
}

TEST(EdgeTest, CentredModesWrapRound) {
  EXPECT_EQ(EdgeOf({.shape = {16},
                    .stored_shapes = {.output = {6}},
                    .firsts = {.output = {-3}}},
                   Side::kOutput),
            (Edge{.length = 16,
                  .range = {12, 8},
                  .inner = Range{2, 4},
                  .wraps = true}));
}

TEST(EdgeTest, AHalfSpectrumIsShorterThanItsReals) {
  const Description real = {.kind = Kind::kRealToComplex, .shape = {16}};
  EXPECT_EQ(EdgeOf(real, Side::kInput).length, 16);
  EXPECT_EQ(EdgeOf(real, Side::kOutput).length, 9);
}

TEST(EdgeTest, OnlyTheInputIsWindowed) {
  const Description windowed = {.shape = {4}, .window = {1, 2, 2, 1}};
  EXPECT_TRUE(EdgeOf(windowed, Side::kInput).windowed);
  EXPECT_FALSE(EdgeOf(windowed, Side::kOutput).windowed);
}

TEST(EdgeTest, AnythingOddPartsPairs) {
  EXPECT_TRUE(KeepsPairs({.length = 15, .range = {1, 12}}, {1, 8}));
  EXPECT_FALSE(KeepsPairs({.length = 16, .range = {1, 8}}, {0, 8}));
  EXPECT_FALSE(KeepsPairs({.length = 16, .range = {2, 8}}, {0, 7}));
  EXPECT_FALSE(
      KeepsPairs({.length = 15, .range = {12, 8}, .wraps = true}, {0, 8}));
  EXPECT_FALSE(KeepsPairs({.length = 16, .range = {0, 16}, .hop = 5}, {0, 16}));
  EXPECT_FALSE(KeepsPairs(
      {.length = 16, .range = {0, 16}, .arrangement = Arrangement::kHalves},
      {0, 16}));
}

}  // namespace
}  // namespace morpho::plan
