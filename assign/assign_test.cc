#include <cstdint>
#include <cstring>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "tools/status_matchers.h"

import morpho.assign;
import morpho.assign.recipe;
import morpho.plan;

namespace morpho::assign {
namespace {

using plan::Kind;

Schedule Assigned(const plan::Description& description,
                  Strategy strategy = Strategy::kBalance,
                  std::string_view target = "gfx942") {
  return Assign(plan::MakeProblem(description).value(),
                plan::FindTarget(target).value(), strategy)
      .value();
}

TEST(AssignTest, EveryLengthTo4096IsOnePassOnGfx942) {
  for (int64_t length = 1; length <= 4096; ++length) {
    for (const Kind kind :
         {Kind::kComplex, Kind::kRealToComplex, Kind::kComplexToReal}) {
      for (const int64_t batch : {1, 20000}) {
        ASSERT_EQ(
            Assigned({.kind = kind, .shape = {batch, length}, .axes = {1}})
                .passes.size(),
            1)
            << batch << " of " << length << ", kind " << static_cast<int>(kind);
      }
    }
  }
}

TEST(AssignTest, MinBufferNeedsNoWorkForPackedSmoothLengths) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    const int rank = 1 + trial % 3;
    plan::Description description = {
        .kind = trial % 2 == 0 ? Kind::kComplex : Kind::kRealToComplex,
        .scalar =
            random() % 2 == 0 ? plan::Scalar::kSingle : plan::Scalar::kDouble,
        .shape = {1 + static_cast<int64_t>(random() % 9)}};
    for (int axis = 1; axis <= rank; ++axis) {
      int64_t length =
          axis == rank && description.kind != Kind::kComplex ? 2 : 1;
      for (const int64_t most = int64_t{2} << random() % (27 / rank);
           length < most;) {
        length *= std::vector{2, 2, 2, 3, 3, 5, 7, 11, 13}[random() % 9];
      }
      description.shape.push_back(length);
      description.axes.push_back(axis);
    }
    const std::string& target =
        plan::KnownTargets()[random() % plan::KnownTargets().size()].name;
    EXPECT_EQ(Assigned(description, Strategy::kMinBuffer, target).work_bytes(),
              0)
        << target << " " << testing::PrintToString(description.shape)
        << ", trial " << trial;
  }
}

TEST(AssignTest, StrategiesTradeMemoryForLaunches) {
  const plan::Description description = {
      .shape = {64, 1 << 24}, .axes = {1}, .in_place = true};
  const Schedule least = Assigned(description, Strategy::kMinBuffer, "gfx908");
  const Schedule balanced = Assigned(description, Strategy::kBalance, "gfx908");
  const Schedule fastest =
      Assigned(description, Strategy::kMaxFusion, "gfx908");
  EXPECT_EQ(least.work_bytes(), 8 << 24);
  EXPECT_LT(least.work_bytes(), balanced.work_bytes());
  EXPECT_LT(balanced.work_bytes(), fastest.work_bytes());
  EXPECT_EQ(balanced.temporary_bytes[1], 0);
  EXPECT_LE(fastest.cycles, balanced.cycles);
}

TEST(AssignTest, TheInputIsScratchOnlyByConsent) {
  plan::Description description = {.kind = Kind::kComplexToReal,
                                   .shape = {1024, 1024}};
  const Schedule careful = Assigned(description, Strategy::kMinBuffer);
  EXPECT_GT(careful.work_bytes(), 0);
  for (const ScheduledPass& pass : careful.passes)
    EXPECT_NE(pass.buffers.output, Buffer::kInput);
  description.may_destroy_input = true;
  EXPECT_EQ(Assigned(description, Strategy::kMinBuffer).work_bytes(), 0);
}

TEST(AssignTest, AnArrayBehindASourceCallbackHoldsNoIntermediate) {
  for (const bool in_place : {false, true}) {
    const Schedule schedule = Assigned({.shape = {512, 512, 512},
                                        .in_place = in_place,
                                        .callback_sources = {"", ";"}},
                                       Strategy::kMinBuffer);
    ASSERT_GT(schedule.passes.size(), 1);
    for (const ScheduledPass& pass : schedule.passes) {
      EXPECT_EQ(IsTemporary(pass.buffers.output), !pass.route.scaled.output);
    }
  }
}

TEST(WorkLimitTest, ALargeVolumeInPlaceIsModestByDefault) {
  for (const char* target : {"gfx90a", "gfx942", "gfx1100", "sm_90"}) {
    const plan::Description description = {.shape = {2048, 2048, 2048},
                                           .in_place = true};
    const Schedule schedule = Assigned(description, Strategy::kBalance, target);
    EXPECT_LE(schedule.work_bytes(), 512 << 20) << target;
    EXPECT_LE(schedule.cycles,
              1.25 * Assigned(description, Strategy::kMaxFusion, target).cycles)
        << target;
  }
}

TEST(WorkLimitTest, TallColumnsInPlaceNeedNoSecondCopy) {
  const plan::Description descriptions[] = {
      {.shape = {16384, 16384}, .in_place = true},
      {.shape = {20000, 10000}, .in_place = true},
      {.shape = {32768, 9000}, .axes = {0}, .in_place = true},
      {.kind = Kind::kRealToComplex,
       .shape = {24000, 23998},
       .in_place = true}};
  for (const char* target : {"gfx90a", "gfx942", "gfx1100"}) {
    for (const plan::Description& description : descriptions) {
      const Schedule schedule =
          Assigned(description, Strategy::kBalance, target);
      EXPECT_LE(schedule.work_bytes(), 512 << 20)
          << target << " " << description.shape[0];
      EXPECT_LE(
          schedule.cycles,
          1.1 * Assigned(description, Strategy::kMaxFusion, target).cycles);
    }
  }
}

TEST(WorkLimitTest, APlanIsWithinItOrTheErrorSaysWhatIsNeeded) {
  const plan::Target target = plan::FindTarget("gfx90a").value();
  std::mt19937 random(2);
  int refused = 0;
  for (int trial = 0; trial < 200; ++trial) {
    plan::Description description = {
        .kind = static_cast<Kind>(trial % 3),
        .shape = {1 + static_cast<int64_t>(random() % 99),
                  2 + static_cast<int64_t>(random() % 300),
                  2 + static_cast<int64_t>(random() % 9000)},
        .axes = {1, 2},
        .in_place = trial % 2 == 0};
    const int64_t least =
        Assigned(description, Strategy::kMinBuffer, target.name).work_bytes();
    description.work_limit = int64_t{1} << random() % 30;
    const absl::StatusOr<Schedule> schedule = Assign(
        plan::MakeProblem(description).value(), target, Strategy::kBalance);
    if (schedule.ok()) {
      EXPECT_LE(schedule->work_bytes(), description.work_limit) << trial;
      continue;
    }
    ++refused;
    EXPECT_GT(least, description.work_limit) << trial;
    MORPHO_EXPECT_ERROR(schedule, absl::StrCat("at least ", least, " bytes"));
  }
  EXPECT_GT(refused, 0);
}

TEST(SweepsTest, AmdTakesSlabsThatFitItsCacheAndNoWorkgroupWaits) {
  const Schedule schedule =
      Assigned({.shape = {4096, 65536}, .axes = {1}, .in_place = true});
  ASSERT_EQ(schedule.sweeps.size(), 1);
  EXPECT_EQ(schedule.sweeps[0].launching, plan::Launching::kPipeline);
  EXPECT_EQ(schedule.counter_bytes, 0);
  EXPECT_LE(schedule.work_bytes(), plan::FindTarget("gfx942")->cache_bytes);
}

TEST(SweepsTest, ARelayIsOneKernelWithASmallRing) {
  const Schedule schedule =
      Assigned({.shape = {4096, 65536}, .axes = {1}, .in_place = true},
               Strategy::kBalance, "sm_90");
  ASSERT_EQ(KernelsOf(schedule).size(), 1);
  EXPECT_GT(schedule.sweeps[0].ring, schedule.sweeps[0].lag);
  EXPECT_LE(schedule.work_bytes(), 20 << 20);
}

TEST(SweepsTest, AVolumeLargerThanTheCacheGoesByPlanes) {
  const Schedule schedule = Assigned({.shape = {1024, 1024, 1024}});
  ASSERT_EQ(schedule.sweeps.size(), 2);
  EXPECT_EQ(schedule.sweeps[0].slices, 1024);
}

TEST(AssignTest, ColumnsToRowsUseMuchOfEachCacheLine) {
  const plan::Target target = plan::FindTarget("gfx942").value();
  for (const int64_t length : {256, 1000, 1 << 20}) {
    const int64_t count = (int64_t{1} << 26) / length;
    for (const ScheduledPass& pass :
         Assigned({.shape = {length, count},
                   .axes = {0},
                   .strides = {{count, 1}, {1, length}}})
             .passes) {
      for (const plan::Side side : plan::kSides) {
        const plan::Transfer& transfer = pass.shape.counts.transfers[side];
        EXPECT_GE(transfer.useful_bytes,
                  0.4 * transfer.cache_lines * target.cache_line_bytes)
            << length;
      }
    }
  }
}

TEST(RecipeTest, LeadsBackToItsScheduleAndToNoOther) {
  const plan::Target target = plan::FindTarget("sm_90").value();
  const plan::Problem problem =
      plan::MakeProblem({.shape = {512, 65536}, .axes = {1}}).value();
  const std::vector<Schedule> schedules =
      Schedules(problem, target, Strategy::kBalance, 2);
  ASSERT_GT(schedules.size(), 1);
  for (const Schedule& schedule : schedules) {
    std::vector<std::string> recipe = RecipeOf(Reshaped(schedule, target, 3));
    const Schedule followed =
        Follow(recipe, problem, target, Strategy::kBalance).value_or(schedule);
    EXPECT_EQ(RecipeOf(followed), recipe);
    recipe.back() += "0";
    EXPECT_FALSE(
        Follow(recipe, problem, target, Strategy::kBalance).has_value());
  }
}

// The usual schedule has the shapes of its size class, and may win a tuning.
TEST(RecipeTest, OfTheUsualScheduleIsFollowed) {
  constexpr const char* kTargets[] = {"gfx942", "gfx1100", "sm_90"};
  constexpr Kind kKinds[] = {Kind::kComplex, Kind::kRealToComplex,
                             Kind::kComplexToReal};
  std::mt19937 random(2);
  const auto up_to_bits = [&](int bits) {
    const int64_t most = int64_t{2} << random() % bits;
    return 1 + static_cast<int64_t>(random() % most);
  };
  for (int trial = 0; trial < 6000; ++trial) {
    const plan::Target target = plan::FindTarget(kTargets[trial % 3]).value();
    plan::Description description = {.kind = kKinds[random() % 3],
                                     .shape = {up_to_bits(12)}};
    const int rank = 1 + trial % 2;
    for (int axis = 1; axis <= rank; ++axis) {
      description.shape.push_back(up_to_bits(10 / rank) * up_to_bits(8 / rank));
      description.axes.push_back(axis);
    }
    if (random() % 3 == 0) description.shape.push_back(up_to_bits(7));
    const plan::Problem problem = plan::MakeProblem(description).value();
    const std::vector<std::string> recipe =
        RecipeOf(Assign(problem, target, Strategy::kBalance).value());
    const std::optional<Schedule> followed =
        Follow(recipe, problem, target, Strategy::kBalance);
    EXPECT_TRUE(followed && RecipeOf(*followed) == recipe)
        << testing::PrintToString(description.shape) << " on " << target.name
        << ": " << testing::PrintToString(recipe);
  }
}

TEST(RecipeTest, MayHaveMoreLinesThanTheProblem) {
  const plan::Problem problem =
      plan::MakeProblem({.shape = {3, 16}, .axes = {1}}).value();
  const plan::Target target = plan::FindTarget("gfx942").value();
  const std::vector<std::string> recipe = {"16", "whole",
                                           "16,lines=128,threads=128"};
  const std::optional<Schedule> followed =
      Follow(recipe, problem, target, Strategy::kBalance);
  EXPECT_TRUE(followed && RecipeOf(*followed) == recipe);
}

TEST(RecipeTest, IsFollowedWhateverTheCostModelThinksOfIt) {
  const plan::Problem problem = plan::MakeProblem({.shape = {1024}}).value();
  const plan::Target target = plan::FindTarget("gfx942").value();
  std::vector<std::string> recipe = {
      "2/16/32", "whole", "2,lines=64,threads=64", "16,lines=8,threads=64",
      "32,lines=4,threads=64"};
  EXPECT_EQ(
      RecipeOf(Follow(recipe, problem, target, Strategy::kBalance).value()),
      recipe);
  for (const char* passes : {"2/16/16", "2/16/", "9999999999x9999999999/1/1"}) {
    recipe.front() = passes;
    EXPECT_FALSE(
        Follow(recipe, problem, target, Strategy::kBalance).has_value());
  }
}

}  // namespace
}  // namespace morpho::assign
