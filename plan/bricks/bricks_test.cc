#include <algorithm>
#include <cstdint>
#include <iterator>
#include <utility>
#include <variant>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tools/status_matchers.h"

import morpho.plan;
import morpho.plan.bricks;

namespace morpho::plan {
namespace {

using ::testing::Each;
using ::testing::SizeIs;

// Bricks of a grid with `cuts` parts along each axis, one for each device or
// rank.
Bricks Grid(const Extents& shape, const std::vector<int>& cuts, bool ranks) {
  std::vector<Cuboid> boxes = {Cuboid::Whole(shape)};
  for (int axis = 0; axis < std::ssize(cuts); ++axis) {
    for (const Cuboid& box : std::exchange(boxes, {})) {
      for (const Cuboid& slab : Slabs(box, axis, cuts[axis]))
        boxes.push_back(slab);
    }
  }
  Bricks bricks;
  for (int index = 0; index < std::ssize(boxes); ++index)
    bricks.push_back(ranks ? Brick{boxes[index], {index, 0}}
                           : Brick{boxes[index], {0, index}, index});
  return bricks;
}

Field FieldOf(const Description& description, const std::vector<int>& input,
              const std::vector<int>& output, bool ranks = false) {
  Field field = MakeField(description, 1).value();
  field.bricks.input = Grid(field.Shape(Side::kInput), input, ranks);
  field.bricks.output = Grid(field.Shape(Side::kOutput), output, ranks);
  if (ranks) field.rank_count = static_cast<int>(field.bricks.input.size());
  return field;
}

std::vector<Exchange> ExchangesOf(const Field& field) {
  return ItineraryOf(field, 0).value().exchanges;
}

int64_t CopyKernels(const Itinerary& itinerary) {
  return std::ranges::count_if(itinerary.moves, [](const Move& move) {
    return std::holds_alternative<Local>(move) && std::get<Local>(move).copies;
  });
}

TEST(BricksTest, AConvolutionTakesTwoExchangesOfTheModesThatAreKept) {
  Description cube = {.shape = {24, 24, 24}};
  const auto bytes = [&] {
    Field field = FieldOf(cube, {4}, {1, 4});
    field.filter = Filter();
    std::vector<int64_t> each;
    for (const Exchange& exchange : ExchangesOf(field))
      each.push_back(exchange.bytes);
    return each;
  };
  // Three quarters of the array change devices.
  EXPECT_EQ(bytes(), std::vector<int64_t>(2, 6 * 24 * 24 * 24));
  cube.stored_shapes.output = {16, 16, 16};
  cube.firsts.output = {-8, -8, -8};
  EXPECT_EQ(bytes(), std::vector<int64_t>(2, 6 * 24 * 16 * 16));
}

TEST(BricksTest, ExchangesAreAsFewAsTheLayoutsAllow) {
  for (const Kind kind :
       {Kind::kComplex, Kind::kRealToComplex, Kind::kComplexToReal}) {
    const Description cube = {.kind = kind, .shape = {16, 16, 16}};
    const auto count = [&](const std::vector<int>& signal,
                           const std::vector<int>& spectrum) {
      return ExchangesOf(kind == Kind::kComplexToReal
                             ? FieldOf(cube, spectrum, signal)
                             : FieldOf(cube, signal, spectrum))
          .size();
    };
    EXPECT_EQ(count({4}, {1, 4}), 1);
    EXPECT_EQ(count({4}, {4}), 2);
    EXPECT_EQ(count({2, 2}, {1, 2, 2}), 2);
    EXPECT_EQ(count({2, 2}, {2, 2}), 2);
    EXPECT_EQ(count({8, 8}, {8, 8}), 3);
    EXPECT_EQ(count({2, 2, 2}, {2, 2, 2}), 3);
  }
}

TEST(BricksTest, ASplitByBatchIsOnePlanOnEachDevice) {
  for (const bool in_place : {false, true}) {
    const Itinerary itinerary =
        ItineraryOf(FieldOf({.kind = Kind::kRealToComplex,
                             .shape = {9, 6, 8},
                             .axes = {1, 2},
                             .in_place = in_place},
                            {4}, {4}),
                    0)
            .value();
    EXPECT_THAT(itinerary.moves, SizeIs(4));
    EXPECT_THAT(itinerary.exchanges, SizeIs(0));
    EXPECT_THAT(itinerary.work_bytes, Each(testing::Pair(testing::_, Each(0))));
  }
}

TEST(BricksTest, ASlabAmongThousandsSendsEachElementAtMostOnce) {
  const Itinerary itinerary =
      ItineraryOf(FieldOf({.shape = {8192, 8192, 8192}}, {4096}, {1, 4096},
                          /*ranks=*/true),
                  1000)
          .value();
  ASSERT_THAT(itinerary.exchanges, SizeIs(1));
  const Exchange& exchange = itinerary.exchanges[0];
  EXPECT_EQ(exchange.messages, 4095);
  EXPECT_EQ(exchange.bytes + exchange.local_bytes,
            int64_t{8} * 2 * 8192 * 8192);
  // The pieces before its own, its own, and those after; nothing is unpacked.
  EXPECT_EQ(CopyKernels(itinerary), 3);
}

TEST(BricksTest, PencilsExchangeWithinRowsAndColumns) {
  const std::vector<Exchange> exchanges =
      ExchangesOf(FieldOf({.shape = {8192, 8192, 8192}}, {128, 128},
                          {1, 128, 128}, /*ranks=*/true));
  // Each of 127 ranks gets its 2 MiB in four chunks.
  EXPECT_THAT(exchanges,
              testing::AllOf(SizeIs(2), Each(testing::Field(&Exchange::messages,
                                                            4 * 127))));
}

TEST(BricksTest, LargeBricksSendWhileTheyCompute) {
  const Itinerary itinerary =
      ItineraryOf(FieldOf({.shape = {512, 512, 512}}, {2}, {1, 2}), 0).value();
  const std::vector<Task> tasks = TasksOf(itinerary);
  const auto sends = std::ranges::find(tasks, StreamKey(0, 1), &Task::stream);
  // The two first tasks, and then the first chunk's transform and packing.
  EXPECT_THAT(sends->waits, testing::ElementsAre(3, 1));
  EXPECT_EQ(std::ranges::count(tasks, StreamKey(0, 1), &Task::stream), 4);
}

TEST(BricksTest, ABadCoverNamesTheBrick) {
  const auto edited = [](auto edit, bool ranks = false) {
    Field field = FieldOf({.shape = {8, 8}}, {4}, {2, 2}, ranks);
    edit(field);
    return ItineraryOf(field, 0);
  };
  MORPHO_EXPECT_ERROR(
      edited([](Field& field) { field.bricks.input[1].box.upper[0] = 5; }),
      "input brick 2 overlaps input brick 1 at (4, 0)");
  MORPHO_EXPECT_ERROR(
      edited([](Field& field) { field.bricks.output[3].box.upper[1] = 7; },
             /*ranks=*/true),
      "hole at (4, 7), beside output brick 0 of rank 1");
  MORPHO_EXPECT_ERROR(
      edited([](Field& field) { field.bricks.output[3].box.upper[1] = 9; }),
      "output brick 3 is out of range");
  MORPHO_EXPECT_ERROR(
      edited([](Field& field) { field.bricks.input[2].box.lower = {4}; }),
      "input brick 2 needs 2 lower");
  MORPHO_EXPECT_ERROR(
      edited([](Field& field) { field.bricks.output[1].strides = {1, 1}; }),
      "output brick 1: the output stride");
  MORPHO_EXPECT_ERROR(edited([](Field& field) { field.bricks.input.clear(); }),
                      "no brick holds any of the input");
}

}  // namespace
}  // namespace morpho::plan
