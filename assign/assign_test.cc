#include <cstdint>
#include <cstring>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tools/status_matchers.h"

import morpho.assign;
import morpho.assign.recipe;
import morpho.plan;

namespace morpho::assign {
namespace {

using plan::Kind;

Plan Assigned(const plan::Description& description,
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
  const Plan least = Assigned(description, Strategy::kMinBuffer, "gfx908");
  const Plan balanced = Assigned(description, Strategy::kBalance, "gfx908");
  const Plan fastest = Assigned(description, Strategy::kMaxFusion, "gfx908");
  EXPECT_EQ(least.work_bytes(), 8 << 24);
  EXPECT_LT(least.work_bytes(), balanced.work_bytes());
  EXPECT_LT(balanced.work_bytes(), fastest.work_bytes());
  EXPECT_EQ(balanced.temporary_bytes[1], 0);
  EXPECT_LE(fastest.cycles, balanced.cycles);
}

TEST(AssignTest, TheInputIsScratchOnlyByConsent) {
  plan::Description description = {.kind = Kind::kComplexToReal,
                                   .shape = {1024, 1024}};
  const Plan careful = Assigned(description, Strategy::kMinBuffer);
  EXPECT_GT(careful.work_bytes(), 0);
  for (const PlannedPass& pass : careful.passes)
    EXPECT_NE(pass.buffers.output, Buffer::kInput);
  description.may_destroy_input = true;
  EXPECT_EQ(Assigned(description, Strategy::kMinBuffer).work_bytes(), 0);
}

TEST(AssignTest, AnArrayBehindASourceCallbackHoldsNoIntermediate) {
  for (const bool in_place : {false, true}) {
    const Plan plan = Assigned({.shape = {512, 512, 512},
                                .in_place = in_place,
                                .callback_sources = {"", ";"}},
                               Strategy::kMinBuffer);
    ASSERT_GT(plan.passes.size(), 1);
    for (const PlannedPass& pass : plan.passes) {
      EXPECT_EQ(IsTemporary(pass.buffers.output), !pass.route.scaled.output);
    }
  }
}

TEST(WorkLimitTest, ALargeVolumeInPlaceIsModestByDefault) {
  for (const char* target : {"gfx90a", "gfx942", "gfx1100", "sm_90"}) {
    const plan::Description description = {.shape = {2048, 2048, 2048},
                                           .in_place = true};
    const Plan plan = Assigned(description, Strategy::kBalance, target);
    EXPECT_LE(plan.work_bytes(), 512 << 20) << target;
    EXPECT_LE(plan.cycles,
              1.5 * Assigned(description, Strategy::kMaxFusion, target).cycles)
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
      const Plan plan = Assigned(description, Strategy::kBalance, target);
      EXPECT_LE(plan.work_bytes(), 512 << 20)
          << target << " " << description.shape[0];
      EXPECT_LE(
          plan.cycles,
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
    const absl::StatusOr<Plan> plan = Assign(
        plan::MakeProblem(description).value(), target, Strategy::kBalance);
    if (plan.ok()) {
      EXPECT_LE(plan->work_bytes(), description.work_limit) << trial;
      continue;
    }
    ++refused;
    EXPECT_GT(least, description.work_limit) << trial;
    MORPHO_EXPECT_ERROR(plan, absl::StrCat("at least ", least, " bytes"));
  }
  EXPECT_GT(refused, 0);
}

TEST(SweepsTest, AmdTakesSlabsThatFitItsCacheAndNoWorkgroupWaits) {
  const Plan plan =
      Assigned({.shape = {4096, 65536}, .axes = {1}, .in_place = true});
  ASSERT_EQ(plan.sweeps.size(), 1);
  EXPECT_EQ(plan.sweeps[0].launching, plan::Launching::kPipeline);
  EXPECT_EQ(plan.counter_bytes, 0);
  EXPECT_LE(plan.work_bytes(), plan::FindTarget("gfx942")->cache_bytes);
}

TEST(SweepsTest, ARelayIsOneKernelWithASmallRing) {
  const Plan plan =
      Assigned({.shape = {4096, 65536}, .axes = {1}, .in_place = true},
               Strategy::kBalance, "sm_90");
  ASSERT_EQ(KernelsOf(plan).size(), 1);
  EXPECT_GT(plan.sweeps[0].ring, plan.sweeps[0].lag);
  EXPECT_LE(plan.work_bytes(), 20 << 20);
}

TEST(SweepsTest, AVolumeLargerThanTheCacheGoesByPlanes) {
  const Plan plan = Assigned({.shape = {1024, 1024, 1024}});
  ASSERT_EQ(plan.sweeps.size(), 2);
  EXPECT_EQ(plan.sweeps[0].slices, 1024);
}

TEST(AssignTest, ColumnsToRowsUseMuchOfEachCacheLine) {
  const plan::Target target = plan::FindTarget("gfx942").value();
  for (const int64_t length : {256, 1000, 1 << 20}) {
    const int64_t count = (int64_t{1} << 26) / length;
    for (const PlannedPass& pass :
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

TEST(RecipeTest, LeadsBackToItsPlanAndToNoOther) {
  const plan::Target target = plan::FindTarget("sm_90").value();
  const plan::Problem problem =
      plan::MakeProblem({.shape = {512, 65536}, .axes = {1}}).value();
  const std::vector<Plan> plans = Plans(problem, target, Strategy::kBalance, 2);
  ASSERT_GT(plans.size(), 1);
  for (const Plan& plan : plans) {
    std::vector<std::string> recipe = RecipeOf(Reshaped(plan, target, 3));
    const Plan followed =
        Follow(recipe, problem, target, Strategy::kBalance).value_or(plan);
    EXPECT_EQ(RecipeOf(followed), recipe);
    recipe.back().insert(0, "2|");
    EXPECT_FALSE(Follow(recipe, problem, target, Strategy::kBalance).ok());
  }
}

// The usual plan has the shapes of its size class, and may win a tuning.
TEST(RecipeTest, OfTheUsualPlanIsFollowed) {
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
    const absl::StatusOr<Plan> followed =
        Follow(recipe, problem, target, Strategy::kBalance);
    EXPECT_TRUE(followed.ok() && RecipeOf(*followed) == recipe)
        << testing::PrintToString(description.shape) << " on " << target.name
        << ": " << testing::PrintToString(recipe) << followed.status();
  }
}

TEST(RecipeTest, MayHaveMoreLinesThanTheProblem) {
  const plan::Problem problem =
      plan::MakeProblem({.shape = {3, 16}, .axes = {1}}).value();
  const plan::Target target = plan::FindTarget("gfx942").value();
  const std::vector<std::string> recipe = {"16", "whole",
                                           "16,lines=128,threads=128"};
  const absl::StatusOr<Plan> followed =
      Follow(recipe, problem, target, Strategy::kBalance);
  EXPECT_TRUE(followed.ok() && RecipeOf(*followed) == recipe);
}

TEST(RecipeTest, MayHaveShapesThatTheSearchLacksOrElseNamesTheCause) {
  const plan::Problem problem =
      plan::MakeProblem({.shape = {99, 606}, .axes = {1}}).value();
  const plan::Target target = plan::FindTarget("gfx942").value();
  const auto follow = [&](const std::string& shape) {
    return Follow({{"606", "whole", shape}}, problem, target,
                  Strategy::kBalance);
  };
  const std::string odd = "2|4|25-Rader-101|4|3|copy,lines=7,threads=192";
  EXPECT_EQ(RecipeOf(follow(odd).value()).back(), odd);
  for (const auto& [shape, cause] :
       {std::pair("6|10|10-Rader-101|10", "is not like 16|16,lines=8"),
        {"6|101,lines=1,threads=64", "'101' is not 2 to 32"},
        {"6|10|9-Rader-101|10,lines=1,threads=64", "no convolution for 101"},
        {"6|4|8-Bluestein-101|4,lines=1,threads=64", "no convolution for 101"},
        {"4|10|10-Rader-101|10,lines=1,threads=64", "do not make 606"},
        {"6|10|10-Rader-101|5|2,lines=1,threads=64",
         "make the steps 6|10|10-Rader-101|10"},
        {"6|10|10-Rader-101|10,lines=0,threads=64", "'lines=0' is not"},
        {"6|10|10-Rader-101|10,lines=1,threads=96", "no whole waves"},
        {"6|10|10-Rader-101|10,lines=900,threads=64", "does not fit"}})
    EXPECT_THAT(follow(shape).status().message(), testing::HasSubstr(cause));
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
    EXPECT_FALSE(Follow(recipe, problem, target, Strategy::kBalance).ok());
  }
}

}  // namespace
}  // namespace morpho::assign
