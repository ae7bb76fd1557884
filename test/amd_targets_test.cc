// What can be known of AMD GPUs without one: what the real hipRTC makes of the
// kernels, and what the simulator counts. Each target compiles one benchmark
// case in MORPHO_SAMPLE, by default six, so that every case is compiled for
// some.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"
#include "tools/status_matchers.h"

import morpho.api.cpp.planning;
import morpho.api.text.cases;
import morpho.api.translation;
import morpho.check.random_cases;
import morpho.codegen;
import morpho.plan;
import morpho.runtime;
import morpho.runtime.gpu.compiler;
import morpho.test.last_groups;
import morpho.test.profile;
import morpho.test.random_groups;

namespace morpho::test {
namespace {

constexpr const char* kTargets[] = {"gfx908",  "gfx90a",  "gfx942",
                                    "gfx1030", "gfx1100", "gfx1201"};

// No kernel may spill, nor take more registers than its planned waves leave it.
void ExpectNoScratch(const std::vector<assign::Plan>& plans,
                     const plan::Target& target) {
  setenv("MORPHO_CACHE_DIR", testing::TempDir().c_str(), /*replace=*/1);
  ABSL_ASSERT_OK(runtime::Precompile(plans, target, [](int64_t) {}));
  for (assign::Plan plan : plans) {
    const auto held = runtime::Unspill(plan, target).value();
    SCOPED_TRACE(absl::StrCat(target.name, " ",
                              absl::StrJoin(assign::RecipeOf(plan), " ")));
    const runtime::Binaries binaries =
        runtime::CompileAndHold(
            codegen::PrintEach(runtime::GenerateEntries(plan, target)),
            target.name)
            .value();
    int index = 0;
    for (const assign::KernelPasses& passes : assign::KernelsOf(plan)) {
      const runtime::Resources resources =
          runtime::ResourcesOf(*binaries[index++], 0, target.name).value();
      const plan::Kernel& kernel = passes.in(plan).front().kernel;
      EXPECT_GT(resources.registers, 0);
      EXPECT_EQ(resources.scratch_bytes, 0);
      EXPECT_LE(resources.registers * target.wave_size * target.simds *
                    plan::SimdWaves(kernel.threads, kernel.occupancy, target),
                target.unit_registers);
    }
  }
}

TEST(AmdTargetsTest, TheBenchmarksKernelsNeedNoScratch) {
  const char* text = std::getenv("MORPHO_SAMPLE");
  const int share = text != nullptr ? std::stoi(text) : 6;
  const std::vector<api::Case> cases =
      api::ReadCases("bench/cases.txt").value();
  int turn = 0;
  for (const char* name : kTargets) {
    const plan::Target target = plan::FindTarget(name).value();
    std::vector<assign::Plan> plans;
    for (int index = turn++ % share; index < std::ssize(cases);
         index += share) {
      plans.push_back(api::PlanFor(cases[index].problem, target).value());
    }
    ExpectNoScratch(plans, target);
  }
}

TEST(AmdTargetsTest, SeededPlansNeedNoScratch) {
  const int count = std::getenv("MORPHO_SAMPLE") != nullptr ? 1000 : 12;
  const std::vector<api::Case> cases =
      api::ParseCases(check::RandomCases(count, /*seed=*/14),
                      api::CaseForm::kArray)
          .value();
  for (int turn = 0; turn < std::ssize(kTargets); ++turn) {
    const plan::Target target = plan::FindTarget(kTargets[turn]).value();
    std::vector<assign::Plan> plans;
    for (size_t index = turn; index < cases.size();
         index += std::size(kTargets))
      plans.push_back(api::PlanFor(cases[index].problem, target).value());
    ExpectNoScratch(plans, target);
  }
}

TEST(AmdTargetsTest, TheKernelsOfGroupsNeedNoScratch) {
  const int count = std::getenv("MORPHO_SAMPLE") != nullptr ? 600 : 18;
  for (int turn = 0; turn < std::ssize(kTargets); ++turn) {
    const plan::Target target = plan::FindTarget(kTargets[turn]).value();
    std::vector<assign::Plan> plans;
    for (int seed = turn; seed < count; seed += std::ssize(kTargets)) {
      for (auto& kernel :
           assign::AssignGroup(api::GroupOf(RandomGroup(seed)).value(), target)
               .kernels)
        plans.push_back(std::move(kernel.plan));
    }
    ExpectNoScratch(plans, target);
  }
}

TEST(AmdTargetsTest, AKernelThatSpillsIsReplaced) {
  const plan::Target target = plan::FindTarget("gfx942").value();
  assign::Plan plan = api::PlanFor(Problem{.shape = {9999, 1024},
                                           .axes = {1},
                                           .precision = Precision::kF64},
                                   target)
                          .value();
  // As if the model had thought that half of the registers will do.
  plan::Kernel& kernel = plan.passes.front().kernel;
  kernel.occupancy = target.unit_threads / kernel.threads;
  const runtime::Binary binary =
      runtime::Compile(runtime::SourceOf(plan, target), target.name).value();
  ASSERT_GT(runtime::ResourcesOf(binary, 0, target.name).value().scratch_bytes,
            0);
  ExpectNoScratch({plan}, target);
}

TEST(AmdTargetsTest, APassThatSpillsInEveryShapeIsReplaced) {
  const plan::Target target = plan::FindTarget("gfx90a").value();
  const plan::Problem problem =
      plan::MakeProblem({.scalar = plan::Scalar::kDouble,
                         .shape = {20, 756, 930},
                         .axes = {1, 2}})
          .value();
  const std::vector<std::string> recipe = {
      "930x6/126", "whole", "31|6|5|6,lines=1,threads=320,halves",
      "14|9,lines=48,threads=448,halves"};
  ExpectNoScratch(
      {assign::Follow(recipe, problem, target, assign::Strategy::kBalance)
           .value()},
      target);
}

TEST(AmdTargetsTest, AButterflyThatSpillsBecomesAConvolution) {
  const plan::Target target = plan::FindTarget("gfx1201").value();
  ExpectNoScratch({api::PlanFor(Problem{.shape = {6727, 2494},
                                        .axes = {1},
                                        .precision = Precision::kF64},
                                target)
                       .value()},
                  target);
}

TEST(AmdTargetsTest, ShortFloatsPlanesAndRelaysCompile) {
  for (const char* name : kTargets) {
    plan::Target target = plan::FindTarget(name).value();
    target.relays = true;
    target.cache_bytes = 64 << 20;
    const Problem problems[] = {
        {.shape = {999, 100},
         .axes = {1},
         .precision = Precision::kF16,
         .input = {.planar = true}},
        {.shape = {999, 105},
         .axes = {1},
         .precision = Precision::kBf16,
         .domain = Domain::kReal},
        {.shape = {9999, 65536}, .axes = {1}, .precision = Precision::kF16}};
    std::vector<assign::Plan> plans;
    for (const Problem& problem : problems)
      plans.push_back(api::PlanFor(problem, target).value());
    EXPECT_EQ(plans.back().sweeps.front().launching, plan::Launching::kRelay)
        << name;
    ExpectNoScratch(plans, target);
  }
}

TEST(AmdTargetsTest, FusedOperationsNeedNoScratch) {
  const auto real = Domain::kReal;
  const Problem transforms[] = {{.shape = {99999, 400},
                                 .axes = {1},
                                 .domain = real,
                                 .input = {.strides = {160, 1}},
                                 .input_type = InputType::kInt16,
                                 .window = std::vector(400, 0.5),
                                 .measure = Measure::kPower},
                                {.shape = {99999, 64},
                                 .axes = {1},
                                 .precision = Precision::kF64,
                                 .input_type = InputType::kInt8,
                                 .measure = Measure::kMagnitude},
                                {.shape = {999, 256, 256},
                                 .axes = {1, 2},
                                 .domain = real,
                                 .output = {.shape = {999, 256, 16}}},
                                {.shape = {99999, 1024},
                                 .axes = {1},
                                 .domain = real,
                                 .bases = {Basis::kDct2}},
                                {.shape = {16, 2048, 2048},
                                 .axes = {1, 2},
                                 .precision = Precision::kF64,
                                 .domain = real,
                                 .bases = {Basis::kDct2}}};
  const ConvolutionProblem convolutions[] = {
      {.shape = {99999, 1024}, .axes = {1}, .mode = ConvolutionMode::kCircular},
      {.shape = {9999, 4096}, .axes = {1}, .mode = ConvolutionMode::kCircular},
      {.shape = {42, 768, 4096},
       .axes = {2},
       .filter_shape = {1, 768, 4096},
       .mode = ConvolutionMode::kCausal,
       .domain = real},
      {.shape = {128, 1024, 1024},
       .axes = {1, 2},
       .filter_shape = {1, 63, 63},
       .domain = real}};
  for (const char* name : {"gfx942", "gfx1100"}) {
    const plan::Target target = plan::FindTarget(name).value();
    const auto strategy = assign::Strategy::kBalance;
    std::vector<assign::Plan> plans;
    for (const Problem& problem : transforms)
      plans.push_back(api::PlanFor(problem, target).value());
    for (const ConvolutionProblem& problem : convolutions) {
      const plan::Convolution convolution = api::ConvolutionOf(problem).value();
      const plan::Padding padding =
          assign::BestPadding(convolution, target, strategy).value();
      plans.push_back(
          assign::Assign(
              plan::MakeProblem(plan::TransformsOf(convolution, padding).signal)
                  .value(),
              target, strategy)
              .value());
    }
    ExpectNoScratch(plans, target);
  }
}

// In the sample a chip takes two of the problems, and in the sweep all.
TEST(AmdTargetsTest, EveryChipCompilesASpreadOfPlans) {
  const Problem problems[] = {
      {.shape = {999, 1000}, .axes = {1}},
      {.shape = {999, 127}, .axes = {1}, .precision = Precision::kF64},
      {.shape = {9, 96, 100}, .axes = {1, 2}, .domain = Domain::kReal},
      {.shape = {999, 1234}, .axes = {1}, .precision = Precision::kBf16},
      {.shape = {999, 1 << 16}, .axes = {1}, .in_place = true},
      {.shape = {999, 105},
       .axes = {1},
       .precision = Precision::kF16,
       .domain = Domain::kReal,
       .measure = Measure::kMagnitude}};
  const int share = std::getenv("MORPHO_SAMPLE") != nullptr ? 1 : 3;
  int turn = 0;
  for (const plan::Target& target : plan::KnownTargets()) {
    if (!target.name.starts_with("gfx")) continue;
    // newest_clang_test has those that hipRTC is too old for.
    if (absl::IsUnimplemented(runtime::CompilerName(target.name).status()))
      continue;
    std::vector<assign::Plan> plans;
    for (int index = turn++ % share; index < std::ssize(problems);
         index += share)
      plans.push_back(api::PlanFor(problems[index], target).value());
    ExpectNoScratch(plans, target);
  }
}

TEST(AmdTargetsTest, AKernelThatCallsAPointerHasTheCalleesRegisters) {
  for (const auto& [name, registers] : {std::pair("gfx906", 64),
                                        {"gfx908", 64},
                                        {"gfx942", 256},
                                        {"gfx1030", 128},
                                        {"gfx1100", 192},
                                        {"gfx1102", 192}}) {
    const plan::Target target = plan::FindTarget(name).value();
    for (const int64_t length : {4, 8192}) {
      assign::Plan plan =
          api::PlanFor(Problem{.shape = {999, length}, .axes = {1}}, target)
              .value();
      plan.passes.front().route.callbacks.input = plan::Callback::kPointer;
      plan = assign::Reshaped(plan, plan::ForCalls(target), 0);
      const runtime::Binary binary =
          runtime::Compile(runtime::SourceOf(plan, target), name).value();
      const int given = runtime::ResourcesOf(binary, 0, name).value().registers;
      EXPECT_GE(given, registers) << name;
      EXPECT_LE(given * plan.passes.front().kernel.threads,
                target.unit_registers)
          << name;
      EXPECT_EQ(binary.log, "");
    }
  }
}

TEST(AmdTargetsTest, NoKernelNamesTheBuiltinsThatLlvmIsRemoving) {
  EXPECT_THAT(codegen::Print({}),
              testing::Not(testing::HasSubstr("__hip_atomic")));
}

TEST(AmdTargetsTest, LdsAccessesAreNearlyFreeOfConflicts) {
  const std::vector<api::Case> cases =
      api::ReadCases("bench/cases.txt").value();
  for (const char* name : {"gfx90a", "gfx942", "gfx1100"}) {
    const plan::Target target = plan::FindTarget(name).value();
    std::vector<double> ratios;
    for (const api::Case& one : cases) {
      const Profile profile =
          RunLastGroups(api::PlanFor(one.problem, target).value(), target)
              .value()
              .profile;
      if (profile.ideal_lds_cycles == 0) continue;
      ratios.push_back(static_cast<double>(profile.lds_cycles) /
                       static_cast<double>(profile.ideal_lds_cycles));
      if (ratios.back() > 1.25)
        absl::PrintF("%s %s: %.2f\n", name, one.name, ratios.back());
    }
    const double mean = std::reduce(ratios.begin(), ratios.end()) /
                        static_cast<double>(ratios.size());
    absl::PrintF(
        "%s: LDS accesses take %.3f times their conflict-free cycles\n", name,
        mean);
    EXPECT_LE(mean, 1.25);
  }
}

}  // namespace
}  // namespace morpho::test
