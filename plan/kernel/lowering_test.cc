// Lowering, its stages and its accesses, on passes small enough to check by
// hand.

#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

import morpho.plan.kernel;
import morpho.plan.kernel.listing;
import morpho.plan.kernel.lowering;
import morpho.plan.tree;
import morpho.plan.tree.factoring;

namespace morpho::plan {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

Factoring Butterflies(std::initializer_list<int64_t> radices) {
  Factoring factoring;
  for (const int64_t radix : radices) factoring.push_back({radix});
  return factoring;
}

// One packed axis of complex numbers, which is `piece` alone.
Route Row(Piece piece) {
  const Layout layout = {.strides = {2}, .distance = 2 * Product(piece.split)};
  return {.pass = {.pieces = {std::move(piece)}}, .layouts = {layout, layout}};
}

Kernel Lowered(Route route, Factoring factoring) {
  route.layouts.output.order = Order::kFrequency;
  return Lower(route, {.factorings = {std::move(factoring)}});
}

std::vector<std::string> StagesOf(const Step& step) {
  std::vector<std::string> stages;
  stages.reserve(step.stages.size());
  for (const Stage& stage : step.stages) stages.push_back(ToString(stage));
  return stages;
}

TEST(LoweringTest, DigitReversalIsOnlyTheStoresStrides) {
  const Kernel kernel = Lowered(Row({.split = {60}}), Butterflies({5, 4, 3}));
  EXPECT_THAT(ToString(kernel),
              HasSubstr("load at 24 d1 + 6 d2 + 2 d3 + 120 item"));
  EXPECT_THAT(ToString(kernel),
              HasSubstr("store at 2 d1 + 10 d2 + 40 d3 + 120 item"));
}

TEST(LoweringTest, NeighbouringThreadsTouchNeighbouringElements) {
  const Kernel kernel = Lowered(Row({.split = {60}}), Butterflies({5, 4, 3}));
  EXPECT_THAT(kernel.steps.front().threaded, ElementsAre(3, 2, kLinesDigit));
  EXPECT_THAT(kernel.steps.back().threaded, ElementsAre(1, 2, kLinesDigit));
}

TEST(LoweringTest, TheFirstPieceOfALongAxisTakesColumnsAndItsTwiddles) {
  Route route = Row({.split = {4, 8}});
  route.pass.loops = {route.pass.pieces.front().DigitAt(1)};
  const Kernel kernel = Lowered(route, Butterflies({4}));
  EXPECT_THAT(kernel.loops, ElementsAre(1));
  EXPECT_EQ(kernel.digits[kLinesDigit].strides.input, 2);
  EXPECT_THAT(StagesOf(kernel.steps.front()),
              ElementsAre("butterfly along d2", "twiddle by w32^(d2 * d1)"));
}

TEST(LoweringTest, TwoAxesShareAStepUpToTheMergeLimit) {
  const Layout layout = {.strides = {2, 8}};
  const Route route = {.pass = {.pieces = {{0, {4}}, {1, {4}}}},
                       .layouts = {layout, layout}};
  Outline outline = {.factorings = {Butterflies({4}), Butterflies({4})},
                     .merge_limit = 16};
  EXPECT_EQ(StepsToString(Lower(route, outline)), "4x4");
  outline.merge_limit = 15;
  outline.copies = {true, true};
  EXPECT_EQ(StepsToString(Lower(route, outline)), "copy | 4 | 4 | copy");
}

TEST(StagesTest, CooleyTukeyHasATwiddleAfterEachButterflyButTheLast) {
  const Kernel kernel = Lowered(Row({.split = {60}}), Butterflies({5, 4, 3}));
  ASSERT_EQ(kernel.steps.size(), 3);
  EXPECT_THAT(
      StagesOf(kernel.steps[0]),
      ElementsAre("butterfly along d1", "twiddle by w60^(d1 * (3 d2 + d3))"));
  EXPECT_THAT(StagesOf(kernel.steps[1]),
              ElementsAre("butterfly along d2", "twiddle by w12^(d2 * d3)"));
  EXPECT_THAT(StagesOf(kernel.steps[2]), ElementsAre("butterfly along d3"));
}

TEST(StagesTest, RaderConvolvesBetweenTwoPermutations) {
  const Kernel kernel =
      Lowered(Row({.split = {37}}), {{37, Method::kRader, {6, 6}}});
  ASSERT_EQ(kernel.steps.size(), 3);
  EXPECT_THAT(StagesOf(kernel.steps[0]),
              ElementsAre("Rader's gather, d1 = g^(6 d2 + d3)",
                          "butterfly along d2", "twiddle by w36^(d2 * d3)"));
  EXPECT_THAT(
      StagesOf(kernel.steps[1]),
      ElementsAre("butterfly along d3", "Rader's spectrum of 37 at (d2 + 6 d3)",
                  "backward butterfly along d3"));
  EXPECT_THAT(
      StagesOf(kernel.steps[2]),
      ElementsAre("twiddle by w36^-(d2 * d3)", "backward butterfly along d2",
                  "Rader's scatter, d1 = g^-(6 d2 + d3)"));
  EXPECT_EQ(SideBytes(kernel), 8);
}

TEST(StagesTest, BluesteinPadsAndConvolvesBetweenTwoChirps) {
  const Kernel kernel =
      Lowered(Row({.split = {7}}), {{7, Method::kBluestein, {12}}});
  ASSERT_EQ(kernel.steps.size(), 1);
  EXPECT_THAT(
      StagesOf(kernel.steps[0]),
      ElementsAre("expand d1 into d2", "chirp of 7 at d2", "butterfly along d2",
                  "spectrum of the chirp of 7 at d2",
                  "backward butterfly along d2", "chirp of 7 at d2",
                  "collapse into d1 from d2"));
}

TEST(StagesTest, UntanglingIsAStepOverPairs) {
  const Kernel kernel = Lowered(
      Row({.split = {8}, .real_step = RealStep::kUntangle, .ends = {{8}, {9}}}),
      Butterflies({8}));
  EXPECT_EQ(StepsToString(kernel), "8 | untangle");
  const Untangle& untangle = *kernel.steps.back().Find<Untangle>();
  EXPECT_EQ(kernel.digits[untangle.spectrum].size, 9);
  EXPECT_EQ(kernel.digits[untangle.pair].size, 5);
  EXPECT_THAT(kernel.steps.back().threaded,
              ElementsAre(untangle.pair, kLinesDigit));
}

TEST(StagesTest, AConvolutionReturnsByTheTransposeOfItsWayThere) {
  Route route = Row({.split = {12}, .action = Action::kRoundTrip});
  route.pass.spectrum_strides = std::vector<int64_t>{2};
  const Kernel kernel = Lowered(route, Butterflies({4, 3}));
  ASSERT_EQ(kernel.steps.size(), 3);
  EXPECT_THAT(StagesOf(kernel.steps[1]),
              ElementsAre("butterfly along d2",
                          "the filter's spectrum at (d1 + 4 d2), and conjugate",
                          "butterfly along d2"));
  EXPECT_THAT(StagesOf(kernel.steps[2]),
              ElementsAre("twiddle by w12^(d1 * d2)", "butterfly along d1"));
}

TEST(AccessesTest, PartsMoveTogetherOnlyIfTheyAreAlignedNeighbours) {
  Route route = Row({.split = {8}});
  EXPECT_TRUE(Lowered(route, Butterflies({8})).accesses.input.paired);
  route.layouts.input.distance = 17;
  route.layouts.output.encoding.format = Format::kPlanar;
  const Kernel kernel = Lowered(route, Butterflies({8}));
  EXPECT_FALSE(kernel.accesses.input.paired);
  EXPECT_FALSE(kernel.accesses.output.paired);
}

TEST(AccessesTest, OnlyAPackedDistanceIsBuiltIn) {
  Route route = Row({.split = {8}});
  route.layouts.output.distance = 64;
  route.layouts.output.given_distance = true;
  const Kernel kernel = Lowered(route, Butterflies({8}));
  EXPECT_THAT(ToString(kernel), HasSubstr("load at 2 d1 + 16 item"));
  EXPECT_THAT(ToString(kernel), HasSubstr("store at 2 d1 + distance item"));
}

TEST(AccessesTest, TheSideThatLeavesTheCacheStreams) {
  Route route = Row({.split = {8}});
  EXPECT_THAT(ToString(Lowered(route, Butterflies({8}))),
              Not(HasSubstr("streaming")));
  route.caching.cached.output = true;
  const Kernel kernel = Lowered(route, Butterflies({8}));
  EXPECT_TRUE(kernel.accesses.input.streaming);
  EXPECT_FALSE(kernel.accesses.output.streaming);
}

TEST(AccessesTest, AShortSideIsGuardedInItsOwnOrder) {
  const Kernel kernel =
      Lowered(Row({.split = {12}, .ends = {{12}, {7}}}), Butterflies({4, 3}));
  EXPECT_THAT(kernel.accesses.input.guards, IsEmpty());
  EXPECT_THAT(ToString(kernel), HasSubstr("if d1 + 4 d2 < 7"));
}

TEST(AccessesTest, AnOddRealAxisSkipsTheConjugates) {
  Route route = Row({.split = {15}, .ends = {{15}, {8}}});
  route.layouts.input = {.encoding = {Format::kReal}, .strides = {1}};
  const Kernel kernel = Lowered(route, Butterflies({5, 3}));
  EXPECT_EQ(kernel.Count(kernel.steps.front().stored), 9);
  EXPECT_TRUE(kernel.accesses.output.hermitian_half.has_value());
}

}  // namespace
}  // namespace morpho::plan
