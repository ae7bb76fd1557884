// The hip device, with the real hipRTC, against a stand-in for HIP's runtime.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "runtime/gpu/stand_in_hip.h"
#include "tools/status_matchers.h"

import morpho.codegen;
import morpho.plan;
import morpho.runtime;
import morpho.runtime.cache.cache_format;
import morpho.runtime.gpu.compiler;
import morpho.runtime.gpu.stand_in_fixture;

namespace morpho::runtime {
namespace {

using ::testing::IsEmpty;

template <typename Value>
std::string BytesOf(Value value) {
  return std::string(reinterpret_cast<const char*>(&value), sizeof(value));
}

using HipDeviceTest = StandInTest;

TEST_F(HipDeviceTest, PassesEachParameterAsTheKernelDeclaresIt) {
  const Handle stream = device->CreateStream().value();
  ABSL_ASSERT_OK(
      Transform({.shape = {1000, 256}, .axes = {1}},
                {.backward = true, .scale = 0.5, .stream = stream.get()}));
  ABSL_ASSERT_OK(Transform(
      {.scalar = plan::Scalar::kDouble, .shape = {1000, 256}, .axes = {1}},
      {.scale = 3}));
  ASSERT_EQ(record.launches.size(), 2);
  EXPECT_EQ(record.launches[0].stream, stream.get());
  const auto argument = [&](int launch, codegen::Argument which) {
    const codegen::Signature signature = codegen::SignatureOf({}, 0);
    const auto place = std::ranges::find_if(
        signature, [&](const codegen::Parameter& parameter) {
          return parameter.role == codegen::Parameter::Role::kArgument &&
                 parameter.index == which;
        });
    return record.launches[launch].parameters[place - signature.begin()];
  };
  EXPECT_EQ(argument(0, codegen::kLineCount), BytesOf(int64_t{1000}));
  EXPECT_EQ(argument(0, codegen::kInputDistance), BytesOf(int64_t{2048}));
  EXPECT_EQ(argument(0, codegen::kImaginaryScale), BytesOf(-0.5F));
  EXPECT_EQ(argument(1, codegen::kRealScale), BytesOf(3.0));
}

TEST_F(HipDeviceTest, UsesItsOwnDeviceAndLeavesTheCallers) {
  record.current_device = 1;
  EXPECT_NE(OpenDevice("hip").value(), device);
  ABSL_ASSERT_OK(Transform({.shape = {1 << 20}}));
  EXPECT_GE(record.launches.size(), 2);
  for (const stand_in::Launch& launch : record.launches)
    EXPECT_EQ(launch.device, 0);
  EXPECT_EQ(record.current_device, 1);
}

TEST_F(HipDeviceTest, ANewBatchSharesTheModuleAndTheTables) {
  const auto create = [&](int64_t batch) {
    return Executable::Create(*device,
                              PlanOf({.shape = {batch, 4096}, .axes = {1}}))
        .value();
  };
  const auto first = create(50000);
  const auto second = create(60000);
  EXPECT_EQ(record.live_objects, 2);
}

TEST_F(HipDeviceTest, CompilesCallbacksOfBothFormsAndPassesTheirData) {
  const Memory user = device->Allocate(8).value();
  const std::string window =
      "return ((const short*)data)[offset] * ((const Real*)user)[offset % "
      "1024];  // $0 %s";
  ABSL_ASSERT_OK(Transform(
      {.kind = plan::Kind::kRealToComplex,
       .shape = {99, 1024},
       .axes = {1},
       .callback_sources = {window, ""}},
      {.hooks = {{.user = user.get()}, {.function = user.get() + 4}}}));
  ASSERT_EQ(record.launches.size(), 1);
  const std::vector<std::string>& parameters = record.launches[0].parameters;
  EXPECT_EQ(parameters.end()[-5], BytesOf(user.get()));
  EXPECT_EQ(parameters.back(), BytesOf(user.get() + 4));
}

TEST_F(HipDeviceTest, ACallbacksErrorIsTheCompilersMessage) {
  MORPHO_EXPECT_ERROR(
      Transform({.shape = {8}, .callback_sources = {"", "\nvalue.z = 0;"}}),
      "store_callback:2:");
  MORPHO_EXPECT_ERROR(
      Transform({.shape = {8}, .callback_sources = {"Complex forgotten;", ""}}),
      "does not return a value");
  EXPECT_TRUE(absl::IsInvalidArgument(
      Transform({.shape = {8}, .callback_sources = {"retrun {};", ""}})));
  EXPECT_THAT(record.launches, IsEmpty());
}

TEST_F(HipDeviceTest, CopiesAndTimes) {
  const Memory memory = device->Allocate(8).value();
  char text[] = "abcd";
  ABSL_EXPECT_OK(device->Upload(memory.get(), "wxyz", 4));
  EXPECT_EQ(device
                ->Time(nullptr,
                       [&] {
                         return device->Copy(memory.get() + 4, memory.get(), 4,
                                             nullptr);
                       })
                .value(),
            2e-3);
  ABSL_EXPECT_OK(device->Download(text, memory.get() + 4, 4));
  EXPECT_STREQ(text, "wxyz");
}

TEST_F(HipDeviceTest, EachFailingCallGivesAStatusAndLeaksNothing) {
  SetCachePolicy({.reads = false});
  std::multiset<std::string> failed;
  while (true) {
    record.failed = "";
    record.calls_until_failure = std::ssize(failed) + 1;
    const absl::Status status = Transform({.shape = {1 << 16}});
    EXPECT_EQ(record.live_objects, 0);
    EXPECT_EQ(record.last_error, 0);
    if (record.failed.empty()) {
      ABSL_EXPECT_OK(status);
      break;
    }
    MORPHO_EXPECT_ERROR(status, record.failed == "compile"
                                    ? "compiling a kernel failed"
                                    : "HIP failed to");
    failed.insert(record.failed);
    record.calls_until_failure = -1;
    SetCachePolicy({});
    ABSL_EXPECT_OK(Transform({.shape = {1 << 16}}));
    SetCachePolicy({.reads = false});
  }
  SetCachePolicy({});
  // The second kernel may compile in a child, whose calls are not counted.
  EXPECT_GT(failed.erase("compile"), 0);
  EXPECT_THAT(failed,
              testing::ElementsAre("allocate", "allocate", "allocate", "copy",
                                   "launch", "launch", "load", "load"));
}

TEST_F(HipDeviceTest, AnExecutionWithAWorkBufferOnlyLaunches) {
  const Executable executable(*device,
                              graph::ScheduleOf(PlanOf({.shape = {1 << 16}})));
  ABSL_ASSERT_OK(executable.Prepare());
  const int64_t work_bytes = executable.work_bytes();
  const Memory data = device->Allocate(8 << 16).value();
  const Memory work = device->Allocate(work_bytes).value();
  record.blocking_calls = 0;
  ABSL_ASSERT_OK(executable.Execute({.input = {data.get()},
                                     .output = {data.get()},
                                     .work = work.get(),
                                     .work_bytes = work_bytes}));
  EXPECT_EQ(record.launches.size(), 2);
  EXPECT_EQ(record.blocking_calls, 0);
}

TEST_F(HipDeviceTest, PlanningAndDestroyingLeaveACaptureWhole) {
  record.capturing = true;
  ABSL_EXPECT_OK(Transform({.shape = {131}}));
  ABSL_EXPECT_OK(Transform({.shape = {1 << 16}}));
}

TEST_F(HipDeviceTest, TablesAreUploadedDuringACaptureUnderRocm60) {
  record.capturing = record.is_rocm_6_0 = true;
  ABSL_EXPECT_OK(Transform({.shape = {131}}));
}

TEST_F(HipDeviceTest, HostMemoryIsToldFromTheDevicesUnderRocm60) {
  record.is_rocm_6_0 = true;
  const Memory memory = device->Allocate(8).value();
  EXPECT_TRUE(device->IsDeviceMemory(memory.get() + 4));
  EXPECT_FALSE(device->IsDeviceMemory(&memory));
  EXPECT_EQ(record.last_error, 0);
}

TEST_F(HipDeviceTest, AResetEndsOldPlansAndLeavesNewOnesWorking) {
  const plan::Description description = {.shape = {1 << 16}};
  for (int turn = 0; turn < 3; ++turn) {
    auto old = Executable::Create(*device, PlanOf(description)).value();
    Memory data = device->Allocate(8 << 16).value();
    const Arguments arguments = {.input = {data.get()}, .output = {data.get()}};
    ABSL_ASSERT_OK(old->Execute(arguments));
    Reopen();
    // These take the addresses of the old plan's tables and data.
    const auto fresh = Executable::Create(*device, PlanOf(description)).value();
    const Memory new_data = device->Allocate(8 << 16).value();
    record.launches.clear();
    MORPHO_EXPECT_ERROR(old->Execute(arguments), "the device was reset");
    EXPECT_THAT(record.launches, IsEmpty());
    old = nullptr;
    data = nullptr;
    ABSL_EXPECT_OK(fresh->Execute(
        {.input = {new_data.get()}, .output = {new_data.get()}}));
    EXPECT_EQ(record.last_error, 0);
  }
}

TEST_F(HipDeviceTest, ACachedKernelThatDoesNotLoadIsCompiledAgain) {
  ABSL_ASSERT_OK(Transform({.shape = {14}}));
  const std::string good = ExportKernels();
  const std::vector<CacheEntry> entries = OpenArchive(good).value();
  const std::string source =
      SourceOf(PlanOf({.shape = {14}}), device->target());
  ABSL_ASSERT_OK(ImportKernels(MakeArchive([&](CacheVisitor visit) {
    for (const auto& [key, value] : entries) {
      if (key.ends_with(source)) visit(key, std::string(value.size(), '\0'));
    }
  })));
  record.compiles = 0;
  ABSL_EXPECT_OK(Transform({.shape = {14}}));
  ABSL_EXPECT_OK(Transform({.shape = {14}}));
  EXPECT_EQ(record.compiles, 1);
  EXPECT_EQ(record.last_error, 0);
}

TEST_F(HipDeviceTest, AnErrorOfTheCallersIsLeftForIt) {
  Device& peer = *OpenDevice("hip", 1).value();
  for (const int pending : {0, 0, 98}) {
    record.last_error = pending;
    device->EnablePeerAccess(peer);
    EXPECT_EQ(record.last_error, pending);
  }
  EXPECT_THAT(record.peers, testing::ElementsAre(std::pair(0, 1)));
}

TEST_F(HipDeviceTest, AChipThatCannotMakeRoomForACalleeRefusesPointers) {
  record.card = {.architecture = "gfx1250", .wave_size = 32};
  Reopen();
  const Memory data = device->Allocate(64).value();
  MORPHO_EXPECT_ERROR(
      Executable(*device, graph::ScheduleOf(PlanOf({.shape = {8}})))
          .Execute({.input = {data.get()},
                    .output = {data.get()},
                    .hooks = {{.function = this}}}),
      "give the callback as source");
}

TEST_F(HipDeviceTest, ACacheThatTakesNothingCostsOnlyACompile) {
  setenv("MORPHO_CACHE_DIR", "/dev/null/unwritable", /*replace=*/1);
  ABSL_EXPECT_OK(Transform({.shape = {12}}));
}

TEST_F(HipDeviceTest, AKernelInMemoryNeedsNoCompile) {
  SetCachePolicy({.uses_disk = false});
  ABSL_ASSERT_OK(Transform({.shape = {10}}));
  record.compiles = 0;
  ABSL_EXPECT_OK(Transform({.shape = {10}}));
  EXPECT_EQ(record.compiles, 0);
  SetCachePolicy({});
}

// One plan is destroyed before the handlers that HIP has at exit, and one
// after.
TEST(HipExitTest, PlansInStaticObjectsExitCleanly) {
  setenv("MORPHO_CACHE_DIR", "off", /*replace=*/1);
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [] {
    static std::unique_ptr<Executable> early;
    Device& device = *OpenDevice("hip").value();
    static const auto late =
        Executable::Create(device, PlanOf({.shape = {256}})).value();
    early = Executable::Create(device, PlanOf({.shape = {100}})).value();
    std::exit(0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace morpho::runtime
