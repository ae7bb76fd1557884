#include <cstdint>
#include <span>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

import morpho.codegen.generate.edges;
import morpho.codegen.generate.tile;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.index;
import morpho.plan;

namespace morpho::codegen {
namespace {

using plan::Arrangement;
using plan::Side;
using ::testing::ElementsAre;

constexpr int64_t kAbsent = -1;

// Where in the caller's array each of `extent` elements is, and for pairs each
// part. With a constant index the generator folds all of it.
std::vector<int64_t> PlacesOf(const plan::Edge& edge, int64_t extent,
                              Side side = Side::kInput, int64_t block = 0) {
  const plan::Kernel kernel = {.digits = std::vector<plan::Digit>(2)};
  Builder builder(kernel.precision);
  Indexer shared(builder);
  Tile tile(kernel, builder, shared, {});
  const plan::EdgeAxis axis = {.edge = edge,
                               .index = {plan::Term{0}},
                               .extent = extent,
                               .block = {plan::Term{1}}};
  std::vector<int64_t> places;
  for (int64_t element = 0; element < extent; ++element) {
    const auto positions =
        PositionsOf(tile, side, axis, {.digits = {element, block}});
    for (const EdgePosition& position :
         std::span(positions).first(edge.pairs ? 2 : 1))
      places.push_back(tile.builder().IntegerOf(position.exists).value() != 0
                           ? position.place.constant()
                           : kAbsent);
  }
  return places;
}

plan::Edge Paired(int64_t length, Arrangement arrangement) {
  return plan::Arranged({.length = length, .range = {0, length}}, arrangement,
                        /*pairs=*/true);
}

TEST(EdgesTest, PaddingLeavesElementsOut) {
  EXPECT_THAT(PlacesOf({.length = 5, .range = {1, 3}}, 5),
              ElementsAre(kAbsent, 0, 1, 2, kAbsent));
}

TEST(EdgesTest, ARangeWrapsRound) {
  EXPECT_THAT(PlacesOf({.length = 5, .range = {4, 3}, .wraps = true}, 5),
              ElementsAre(1, 2, kAbsent, kAbsent, 0));
}

TEST(EdgesTest, AnAxisRunsBackward) {
  EXPECT_THAT(PlacesOf({.length = 3, .range = {0, 3}, .reversed = true}, 3),
              ElementsAre(2, 1, 0));
}

TEST(EdgesTest, EachArrangementPairsItsNumbers) {
  EXPECT_THAT(PlacesOf(Paired(6, Arrangement::kInOrder), 3),
              ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(PlacesOf(Paired(6, Arrangement::kEvensThenOdds), 3),
              ElementsAre(0, 2, 4, 5, 3, 1));
  EXPECT_THAT(PlacesOf(Paired(6, Arrangement::kFromBothEnds), 3),
              ElementsAre(0, 5, 2, 3, 4, 1));
  EXPECT_THAT(PlacesOf(Paired(6, Arrangement::kHalves), 3),
              ElementsAre(0, 3, 1, 4, 2, 5));
}

TEST(EdgesTest, AMiddleThatIsItsOwnMirrorImageIsReadTwiceAndWrittenOnce) {
  const plan::Edge edge = Paired(4, Arrangement::kMirrored);
  EXPECT_THAT(PlacesOf(edge, 3), ElementsAre(0, kAbsent, 1, 3, 2, 2));
  EXPECT_THAT(PlacesOf(edge, 3, Side::kOutput),
              ElementsAre(0, kAbsent, 1, 3, 2, kAbsent));
}

TEST(EdgesTest, ABlockReadsItsOverlapAndWritesOnlyItsHop) {
  const plan::Edge edge = {.length = 4, .range = {1, 100}, .hop = 3};
  EXPECT_THAT(PlacesOf(edge, 4, Side::kInput, /*block=*/2),
              ElementsAre(5, 6, 7, 8));
  EXPECT_THAT(PlacesOf(edge, 4, Side::kOutput, /*block=*/2),
              ElementsAre(kAbsent, 6, 7, 8));
}

}  // namespace
}  // namespace morpho::codegen
