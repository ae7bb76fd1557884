#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>
#include <set>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tools/status_matchers.h"

import morpho.plan.problem;
import morpho.plan.problem.canonical;
import morpho.plan.problem.overlap;

namespace morpho::plan {
namespace {

using ::testing::ElementsAre;

TEST(ProblemTest, DropsUnitAxesAndMergesLoops) {
  const Problem problem =
      MakeProblem({.shape = {2, 3, 1, 8}, .axes = {2, -1}}).value();
  EXPECT_THAT(problem.dimensions, ElementsAre(Dimension{8, {2, 2}}));
  EXPECT_EQ(problem.batch, (Dimension{6, {16, 16}}));
  EXPECT_TRUE(problem == MakeProblem({.shape = {6, 8}, .axes = {1}}).value());
}

TEST(ProblemTest, TheInputsFastestAxisIsNoBatch) {
  const Problem problem =
      MakeProblem({.shape = {8, 5}, .axes = {0}, .strides = {{5, 1}, {1, 8}}})
          .value();
  EXPECT_THAT(problem.dimensions,
              ElementsAre(Dimension{.length = 8,
                                    .strides = {10, 2},
                                    .given_strides = {true, false}},
                          Dimension{5, {2, 16}}));
  EXPECT_EQ(problem.batch.length, 1);
}

TEST(ProblemTest, PadsRealRowsInPlace) {
  const Problem problem =
      MakeProblem(
          {.kind = Kind::kRealToComplex, .shape = {4, 6}, .in_place = true})
          .value();
  EXPECT_THAT(problem.dimensions,
              ElementsAre(Dimension{6, {1, 2}}, Dimension{4, {8, 8}}));
  EXPECT_EQ(Extent(problem, Side::kOutput, 0), 4);
  EXPECT_EQ(FootprintOf(problem, Side::kOutput).last, 31);
}

TEST(ProblemTest, RefusesZeroSizes) {
  MORPHO_EXPECT_ERROR(MakeProblem({}), "rank 0");
  MORPHO_EXPECT_ERROR(MakeProblem({.shape = {4, 0}}), "axis 1 has length 0");
  MORPHO_EXPECT_ERROR(MakeProblem({.shape = {0, 4}, .axes = {1}}),
                      "axis 0 has length 0");
}

TEST(ProblemTest, RefusesSizesThatOverflow) {
  constexpr int64_t kHuge = int64_t{1} << 40;
  MORPHO_EXPECT_ERROR(MakeProblem({.shape = {kHuge, kHuge}}),
                      "axis 1 takes the array past");
  MORPHO_EXPECT_ERROR(
      MakeProblem({.shape = {4}, .strides = {.input = {INT64_MIN}}}),
      "axis 0 overflows");
}

TEST(ProblemTest, RefusesBadAxesAndStrides) {
  MORPHO_EXPECT_ERROR(MakeProblem({.shape = {4}, .axes = {1}}),
                      "axis 1 is out of range");
  MORPHO_EXPECT_ERROR(MakeProblem({.shape = {4, 4}, .axes = {1, -1}}),
                      "axis 1 is named twice");
  MORPHO_EXPECT_ERROR(
      MakeProblem({.shape = {4, 4}, .strides = {.output = {1}}}),
      "1 strides for 2 axes");
}

TEST(ProblemTest, OnlyTheInputMayOverlap) {
  ABSL_EXPECT_OK(
      MakeProblem({.shape = {9, 8}, .strides = {.input = {4, 1}}}).status());
  MORPHO_EXPECT_ERROR(
      MakeProblem({.shape = {9, 8}, .strides = {.output = {4, 1}}}),
      "makes elements overlap");
}

TEST(ProblemTest, RefusesWhatCannotBeInPlace) {
  MORPHO_EXPECT_ERROR(
      MakeProblem(
          {.shape = {4, 4}, .strides = {.output = {1, 4}}, .in_place = true}),
      "axis 0 needs the same stride");
  MORPHO_EXPECT_ERROR(MakeProblem({.kind = Kind::kRealToComplex,
                                   .shape = {4, 8},
                                   .strides = {.input = {8, 1}},
                                   .in_place = true}),
                      "axis 0 needs a real stride of twice");
}

TEST(OverlapTest, AgreesWithCountingAddresses) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<int64_t> extents(3);
    std::vector<int64_t> strides(3);
    std::set<int64_t> addresses = {0};
    size_t count = 1;
    for (int axis = 0; axis < 3; ++axis) {
      extents[axis] = 1 + static_cast<int64_t>(random() % 5);
      strides[axis] = static_cast<int64_t>(random() % 41) - 20;
      count *= extents[axis];
      for (const int64_t address : std::set(addresses)) {
        for (int64_t step = 1; step < extents[axis]; ++step)
          addresses.insert(address + step * strides[axis]);
      }
    }
    ASSERT_EQ(FindOverlap(extents, strides).has_value(),
              addresses.size() < count)
        << trial;
  }
}

TEST(OverlapTest, CollisionsAgreeWithCountingAddresses) {
  std::mt19937 random(2);
  const auto below = [&](int count) {
    return static_cast<int64_t>(random() % count);
  };
  int collisions = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    std::vector<Lattice> lattices(3);
    std::vector<std::set<int64_t>> addresses;
    for (Lattice& lattice : lattices) {
      lattice = {below(80) - 40,
                 {1 + below(4), 1 + below(4)},
                 {below(9) - 4, trial % 2 == 0 ? 17 : below(41) - 20}};
      std::set<int64_t>& own = addresses.emplace_back();
      for (int64_t index = 0; index < lattice.extents[0] * lattice.extents[1];
           ++index)
        own.insert(lattice.offset +
                   index % lattice.extents[0] * lattice.strides[0] +
                   index / lattice.extents[0] * lattice.strides[1]);
    }
    const auto meet = [&](int one, int other) {
      return std::ranges::find_first_of(addresses[one], addresses[other]) !=
             addresses[one].end();
    };
    const std::optional<Collision> found = FindCollision(lattices);
    ASSERT_EQ(found.has_value(), meet(0, 1) || meet(0, 2) || meet(1, 2))
        << trial;
    ASSERT_TRUE(!found || (found->certain && meet(found->first, found->second)))
        << trial;
    collisions += found.has_value();
  }
  EXPECT_THAT(collisions, testing::AllOf(testing::Gt(1000), testing::Lt(3000)));
}

TEST(OverlapTest, ManyLatticesSideBySideAreToldApart) {
  std::vector<Lattice> fields(100000);
  for (int64_t index = 0; index < std::ssize(fields); ++index)
    fields[index] = {10 * index, {10, 1000}, {1, 10 * std::ssize(fields)}};
  EXPECT_FALSE(FindCollision(fields));
}

}  // namespace
}  // namespace morpho::plan
