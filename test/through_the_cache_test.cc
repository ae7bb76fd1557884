#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tools/status_matchers.h"

import morpho.plan;
import morpho.runtime;
import morpho.test.trial;

namespace morpho::test {
namespace {

using plan::Kind;
using plan::Launching;

// A target on which small arrays take several passes and outgrow the cache.
plan::Target SmallTarget() {
  plan::Target target = plan::FindTarget("gfx942").value();
  target.group_lds_bytes = 4 << 10;
  target.cache_bytes = 1 << 20;
  return target;
}

// Takes the best plan through the cache that has `sweeps` sweeps, one of
// them launched as `launching`.
auto Swept(size_t sweeps, Launching launching) {
  return [=](assign::Plan& plan, const plan::Target& target) {
    const std::vector<assign::Plan> all =
        assign::Plans(plan.problem, target, assign::Strategy::kBalance, 9);
    const auto found = std::ranges::find_if(all, [&](const assign::Plan& each) {
      return each.sweeps.size() == sweeps &&
             assign::RecipeOf(each)[1] != "whole" &&
             std::ranges::max(each.sweeps, {}, &assign::Sweep::launching)
                     .launching == launching;
    });
    ASSERT_TRUE(found != all.end())
        << testing::PrintToString(assign::RecipeOf(plan));
    plan = *found;
  };
}

void Expect(const std::vector<int64_t>& shape, const std::vector<int>& axes,
            size_t sweeps) {
  std::vector<Trial> trials;
  for (const Kind kind :
       {Kind::kComplex, Kind::kRealToComplex, Kind::kComplexToReal}) {
    for (const Launching launching :
         {Launching::kSeparate, Launching::kPipeline, Launching::kRelay}) {
      for (const bool in_place : {false, true}) {
        Trial trial = {.description = {.kind = kind,
                                       .shape = shape,
                                       .axes = axes,
                                       .in_place = in_place},
                       .target = SmallTarget(),
                       .edit_plan = Swept(sweeps, launching)};
        trial.target.relays = launching == Launching::kRelay;
        trials.push_back(trial);
      }
    }
  }
  ABSL_EXPECT_OK(Check(trials));
}

TEST(ThroughTheCacheTest, LongTransforms) { Expect({23, 6000}, {1}, 1); }
TEST(ThroughTheCacheTest, BluesteinsPasses) { Expect({39, 2 * 1021}, {1}, 1); }
TEST(ThroughTheCacheTest, PlanesOfAVolume) {
  Expect({2, 13, 128, 120}, {1, 2, 3}, 2);
}

TEST(StripsTest, TallColumnsKeepWithinALimit) {
  const auto in_strips = [](assign::Plan& plan, const plan::Target& target) {
    for (assign::Plan& each :
         assign::Plans(plan.problem, target, assign::Strategy::kBalance, 9)) {
      if (assign::RecipeOf(each)[1] != "by-strips") continue;
      EXPECT_LE(each.work_bytes(), plan.problem.work_limit);
      plan = std::move(each);
      return;
    }
    ADD_FAILURE() << testing::PrintToString(assign::RecipeOf(plan));
  };
  std::vector<Trial> trials;
  for (plan::Description description : std::vector<plan::Description>{
           {.shape = {1200, 256}},
           {.shape = {2048, 195}, .axes = {0}},
           {.shape = {1021, 256}, .axes = {0}},
           {.kind = Kind::kRealToComplex, .shape = {1200, 388}},
           {.kind = Kind::kComplexToReal, .shape = {1200, 388}}}) {
    description.in_place = true;
    description.work_limit = plan::Product(description.shape) *
                             (description.kind == Kind::kComplex ? 6 : 3);
    trials.push_back({.description = description,
                      .target = SmallTarget(),
                      .edit_plan = in_strips});
  }
  ABSL_EXPECT_OK(Check(trials));
}

// The checker that replays every trial must itself be able to fail.
TEST(ReplayTest, FindsAnUnsoundPlan) {
  if (Gpu() != nullptr) GTEST_SKIP() << "only the simulator replays";
  const auto rerouted = [](bool in_place, assign::Buffer between) {
    return test::Run(
        {.description = {.shape = {1 << 16}, .in_place = in_place},
         .edit_plan = [=](assign::Plan& plan, const plan::Target&) {
           plan.passes[0].buffers.output = plan.passes[1].buffers.input =
               between;
         }});
  };
  MORPHO_EXPECT_ERROR(rerouted(false, assign::Buffer::kInput),
                      "touches memory that is not its own");
  MORPHO_EXPECT_ERROR(rerouted(true, assign::Buffer::kOutput),
                      "races with another workgroup");
}

TEST(ReplayTest, FindsAPipelineWhoseRingIsTooShort) {
  if (Gpu() != nullptr) GTEST_SKIP() << "only the simulator replays";
  MORPHO_EXPECT_ERROR(
      test::Run(
          {.description = {.shape = {23, 6000}, .axes = {1}, .in_place = true},
           .target = SmallTarget(),
           .edit_plan =
               [](assign::Plan& plan, const plan::Target& target) {
                 Swept(1, Launching::kPipeline)(plan, target);
                 --plan.sweeps.front().ring;
               }}),
      "not the result of the pass before");
}

}  // namespace
}  // namespace morpho::test
