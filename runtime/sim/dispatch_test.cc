#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tools/status_matchers.h"

import morpho.codegen;
import morpho.plan;
import morpho.runtime;
import morpho.runtime.sim.dispatch;
import morpho.runtime.sim.interpreter;
import morpho.runtime.kernels.table_memory;

namespace morpho::runtime {
namespace {

using codegen::Instruction;
using codegen::Op;

constexpr Instruction kNothing = {.op = Op::kConstant,
                                  .type = codegen::Type::kUint32};

// A transform that the simulator runs after a fault is planted in it.
class PlantedFaultTest : public testing::Test {
 protected:
  void Plan(const plan::Description& description) {
    plan = assign::Assign(plan::MakeProblem(description).value(), target,
                          assign::Strategy::kBalance)
               .value();
    entries = GenerateEntries(plan, target);
  }

  void PlanSweep(plan::Launching launching) {
    target.relays = launching == plan::Launching::kRelay;
    target.cache_bytes = 1 << 20;
    target.group_lds_bytes = 8 << 10;
    target.units = 1;
    Plan({.shape = {16, 8192}, .axes = {1}, .in_place = true});
    const std::vector<assign::Plan> all = assign::Plans(
        plan.problem, target, assign::Strategy::kBalance, /*slack=*/9);
    const auto found = std::ranges::find(
        all, launching,
        [](const assign::Plan& each) { return each.sweeps.front().launching; });
    ASSERT_TRUE(found != all.end());
    plan = *found;
    entries = GenerateEntries(plan, target);
  }

  void PlanRelay() { PlanSweep(plan::Launching::kRelay); }

  void SetUp() override { Plan({.shape = {4, 4096}, .axes = {1}}); }

  // The dispatcher, if there is one.
  codegen::Program& main() {
    codegen::Entry& entry = entries.front();
    return entry.dispatcher ? *entry.dispatcher : entry.passes.front();
  }

  // The instruction of this `rank`, from 0, among those with `op` and `space`.
  Instruction& Find(Op op, int space, int rank = 0) {
    return *std::ranges::find_if(
        main().instructions, [&](const Instruction& each) {
          return each.op == op && each.space == space && rank-- == 0;
        });
  }

  absl::Status Run(bool fill_input = true) {
    Device& device = *OpenDevice("sim").value();
    const int64_t bytes =
        4 * (plan::FootprintOf(plan.problem, plan::Side::kInput).last + 1);
    const Memory input = device.Allocate(bytes).value();
    const Memory output = device.Allocate(bytes).value();
    const Memory work = device.Allocate(plan.work_bytes()).value();
    if (fill_input) std::memset(input.get(), 0, bytes);
    const TableMemory tables = UploadTables(device, entries).value();
    Launches launches = LaunchesOf(plan);
    for (size_t pass = 0; pass < launches.passes.size(); ++pass)
      launches.passes[pass].tables = tables.regions[pass];
    return ForEachLaunch(
        launches, plan::FindTarget("gfx942").value(),
        {.input = {input.get()}, .output = {output.get()}, .work = work.get()},
        [&](const Launch& launch) {
          return Dispatch(entries[launch.kernel], launch, target);
        });
  }

  plan::Target target = plan::FindTarget("gfx942").value();
  assign::Plan plan;
  std::vector<codegen::Entry> entries;
};

TEST_F(PlantedFaultTest, NoneIsFoundWhereThereIsNone) {
  ABSL_EXPECT_OK(Run());
  PlanSweep(plan::Launching::kPipeline);
  ABSL_EXPECT_OK(Run());
  PlanRelay();
  ABSL_EXPECT_OK(Run());
}

TEST_F(PlantedFaultTest, AMissingBarrier) {
  Find(Op::kBarrier, codegen::kLds) = kNothing;
  MORPHO_EXPECT_ERROR(Run(), "race");
}

TEST_F(PlantedFaultTest, AnIndexPastTheArray) {
  Find(Op::kStore, codegen::kOutput).immediate += 8 * 4096;
  MORPHO_EXPECT_ERROR(Run(), "out of bounds");
}

TEST_F(PlantedFaultTest, AnIndexPastLds) {
  Find(Op::kStore, codegen::kLds).immediate += 64 << 10;
  MORPHO_EXPECT_ERROR(Run(), "out of bounds");
}

TEST_F(PlantedFaultTest, AnIndexBeforeATable) {
  Find(Op::kLoad, codegen::kFirstTable).immediate -= 8;
  MORPHO_EXPECT_ERROR(Run(), "of table0");
}

TEST_F(PlantedFaultTest, AMisalignedAccess) {
  Find(Op::kLoad, codegen::kInput).immediate += 4;
  MORPHO_EXPECT_ERROR(Run(), "misaligned");
}

TEST_F(PlantedFaultTest, AWideAccessThatEndsPastTheArray) {
  Plan({.shape = {4, 4096}, .axes = {1}});
  for (int rank = 1; rank < 32 && !Find(Op::kStore, codegen::kOutput).widened;
       ++rank)
    entries =
        GenerateEntries(plan = assign::Reshaped(plan, target, rank), target);
  Instruction& store = Find(Op::kStore, codegen::kOutput);
  ASSERT_TRUE(store.widened);
  for (Instruction& each : main().instructions) {
    if (each.op == Op::kStore && each.space == codegen::kOutput)
      each.immediate += 8;
  }
  MORPHO_EXPECT_ERROR(Run(), "out of bounds");
}

TEST_F(PlantedFaultTest, APipelineThatReadsWhatItsOwnLaunchWrites) {
  PlanSweep(plan::Launching::kPipeline);
  // No pass lags any more, so both take the same slices.
  for (Instruction& each : main().instructions) {
    if (each.op != Op::kCall || each.immediate != 1) continue;
    Instruction& slice = main().instructions[each.operands[3]];
    ASSERT_EQ(slice.op, Op::kSubtract);
    slice = {.op = Op::kArgument,
             .type = slice.type,
             .immediate = codegen::kFirstRound};
  }
  MORPHO_EXPECT_ERROR(Run(), "uninitialised read");
}

TEST_F(PlantedFaultTest, AMissingStoreToLds) {
  Find(Op::kStore, codegen::kLds) = kNothing;
  MORPHO_EXPECT_ERROR(Run(), "uninitialised read");
}

TEST_F(PlantedFaultTest, AnInputThatNothingWrote) {
  MORPHO_EXPECT_ERROR(Run(/*fill_input=*/false), "uninitialised read");
}

TEST_F(PlantedFaultTest, ALaunchPastTheLimits) {
  target.max_launch_threads = 128;
  MORPHO_EXPECT_ERROR(Run(), "past the limits");
}

TEST_F(PlantedFaultTest, ARingTooShortForItsLag) {
  PlanRelay();
  plan.sweeps.front().ring = plan.sweeps.front().lag;
  MORPHO_EXPECT_ERROR(Run(), "deadlock");
}

TEST_F(PlantedFaultTest, ARelayOnATargetThatHasNone) {
  PlanRelay();
  target.relays = false;
  MORPHO_EXPECT_ERROR(Run(), "a relay of");
}

TEST_F(PlantedFaultTest, AnUnknownOperation) {
  Find(Op::kAdd, 0).op = std::bit_cast<Op>(uint8_t{200});
  MORPHO_EXPECT_ERROR(Run(), "is no operation");
  EXPECT_THAT(codegen::Print(entries),
              testing::HasSubstr("#error an unknown operation"));
}

// A fault in the relay's own program, which is also what is printed.
class BrokenRelayTest : public PlantedFaultTest {
 protected:
  void SetUp() override { PlanRelay(); }

  // Takes out `instruction`, which is printed as a statement with `word`.
  void Remove(Instruction& instruction, std::string_view word) {
    const auto statements = [&] {
      const std::string source = codegen::Print(entries);
      return std::vector<std::string_view>(absl::StrSplit(source, word)).size();
    };
    const size_t before = statements();
    instruction = kNothing;
    EXPECT_EQ(statements(), before - 1);
  }
};

TEST_F(BrokenRelayTest, NoWait) {
  Remove(Find(Op::kAwait, codegen::kCounters), "Await(");
  MORPHO_EXPECT_ERROR(Run(), "uninitialised read");
}

TEST_F(BrokenRelayTest, NoRelease) {
  Remove(Find(Op::kRelease, codegen::kCounters), "Release(");
  MORPHO_EXPECT_ERROR(Run(), "deadlock");
}

TEST_F(BrokenRelayTest, NoBarrierAfterTheWait) {
  Remove(Find(Op::kBarrier, codegen::kCounters), "Barrier(");
  MORPHO_EXPECT_ERROR(Run(), "race");
}

TEST_F(BrokenRelayTest, AWaitAfterTheBarrier) {
  std::swap(Find(Op::kAwait, codegen::kCounters),
            Find(Op::kBarrier, codegen::kCounters));
  MORPHO_EXPECT_ERROR(Run(), "no barrier after the wait");
}

TEST_F(BrokenRelayTest, NoBarrierBeforeTheRelease) {
  Remove(Find(Op::kBarrier, codegen::kCounters, /*rank=*/1), "Barrier(");
  MORPHO_EXPECT_ERROR(Run(), "no barrier after the pass");
}

TEST_F(BrokenRelayTest, ABarrierThatOrdersOnlyLds) {
  Find(Op::kBarrier, codegen::kCounters).space = codegen::kLds;
  MORPHO_EXPECT_ERROR(Run(), "no barrier after the wait");
}

TEST_F(BrokenRelayTest, AWaitOnTheWrongCounter) {
  Find(Op::kAwait, codegen::kCounters).immediate -= sizeof(uint32_t);
  MORPHO_EXPECT_ERROR(Run(), "uninitialised read");
}

}  // namespace
}  // namespace morpho::runtime
