#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "gtest/gtest.h"

import morpho.plan;

namespace morpho::plan {
namespace {

// A batch of transforms of `length`, in rows or in `columns`.
Route Lines(int64_t length, int64_t columns = 1) {
  const Layout layout = {.strides = {2 * columns, 2},
                         .distance = 2 * columns * length};
  Route route = {{.pieces = {{.split = {length}}}},
                 {layout, layout},
                 {true, true},
                 false,
                 1 << 14};
  if (columns > 1) route.pass.loops = {{.dimension = 1, .size = columns}};
  return route;
}

TEST(TrafficTest, CountsWholeLines) {
  Box column({});
  column.Repeat(4, 2);
  column.Repeat(100, 4096);
  EXPECT_EQ(column.useful_bytes(), 3200);
  EXPECT_EQ(column.Granules(32), 100);
  EXPECT_EQ(column.Granules(128), 100);
}

TEST(CostTest, LdsAndRegistersLimitTheResidentGroups) {
  const Target target = FindTarget("gfx942").value();
  EXPECT_EQ(Occupancy({.threads = 256, .registers = 64, .lds_bytes = 32 << 10},
                      target),
            2);
  EXPECT_EQ(Occupancy({.threads = 256, .registers = 128}, target), 4);
  EXPECT_TRUE(std::isinf(Cycles(
      Counts{.threads = 256, .registers = 64, .lds_bytes = 65 << 10}, target)));
}

TEST(ShapingTest, EveryShapeFitsItsTarget) {
  for (const Target& target : KnownTargets()) {
    for (const int64_t length : {2, 60, 127, 1009, 4096}) {
      const std::vector<Shape> shapes = BestShapes(Lines(length), target, 20);
      ASSERT_FALSE(shapes.empty());
      EXPECT_TRUE(std::ranges::is_sorted(shapes, {}, &Shape::cycles));
      for (const Shape& shape : shapes) {
        const Kernel kernel = MakeKernel(Lines(length), shape, target);
        EXPECT_EQ(kernel.threads % target.wave_size, 0);
        EXPECT_LE(kernel.threads, target.max_threads);
        EXPECT_LE(kernel.lds.bytes, target.group_lds_bytes);
      }
    }
  }
}

TEST(ShapingTest, ColumnsTakeNeighboursToFillCacheLines) {
  const Target target = FindTarget("gfx942").value();
  const Route route = Lines(256, /*columns=*/256);
  EXPECT_EQ(UsefulShare(
                MakeKernel(route, BestShapes(route, target, 1).front(), target),
                target),
            1);
}

TEST(ShapingTest, ATileLargerThanLdsIsExchangedInHalves) {
  const std::vector<Shape> shapes =
      BestShapes(Lines(16384), FindTarget("gfx942").value(), 1);
  ASSERT_EQ(shapes.size(), 1);
  EXPECT_TRUE(shapes.front().split_exchange);
}

TEST(JointShapesTest, ThePassesOfARelayShareThreadsAndLds) {
  std::vector<Route> routes = {Lines(243, 1000), Lines(1000, 243)};
  for (Route& route : routes) {
    route.caching.launching = Launching::kRelay;
    route.batches = 100;
  }
  const std::vector<JointShape> joint_shapes =
      BestJointShapes(routes, FindTarget("sm_90").value(), 8);
  ASSERT_FALSE(joint_shapes.empty());
  for (const JointShape& joint : joint_shapes) {
    EXPECT_EQ(joint.shapes[0].counts.threads, joint.shapes[1].counts.threads);
    EXPECT_EQ(joint.shapes[0].counts.lds_bytes,
              joint.shapes[1].counts.lds_bytes);
  }
}

}  // namespace
}  // namespace morpho::plan
