// The hip device, with the real hipRTC, against a stand-in for HIP's runtime.

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "runtime/gpu/stand_in_hip.h"
#include "tools/status_macros.h"
#include "tools/status_matchers.h"

import morpho.codegen;
import morpho.plan;
import morpho.runtime;

namespace morpho::runtime {
namespace {

using ::testing::IsEmpty;

template <typename Value>
std::string BytesOf(Value value) {
  return std::string(reinterpret_cast<const char*>(&value), sizeof(value));
}

// In place, for the stand-in's devices.
assign::Schedule ScheduleOf(plan::Description description) {
  description.in_place = true;
  return assign::Assign(plan::MakeProblem(description).value(),
                        OpenDevice("hip").value()->target(),
                        assign::Strategy::kBalance)
      .value();
}

class HipDeviceTest : public testing::Test {
 protected:
  void SetUp() override {
    setenv("MORPHO_CACHE_DIR", testing::TempDir().c_str(), /*replace=*/1);
    record = {};
    device = OpenDevice("hip").value();
  }

  void TearDown() override {
    EXPECT_THAT(record.misuses, IsEmpty());
    EXPECT_EQ(record.live_objects, 0);
  }

  // Plans and runs `description` in place, with no work buffer of its own.
  absl::Status Transform(const plan::Description& description,
                         Arguments arguments = {}) {
    MORPHO_ASSIGN_OR_RETURN(
        const auto executable,
        Executable::Create(*device, ScheduleOf(description)));
    MORPHO_ASSIGN_OR_RETURN(
        const Memory data,
        device->Allocate(16 * plan::Product(description.shape)));
    arguments.input[0] = arguments.output[0] = data.get();
    return executable->Execute(arguments);
  }

  stand_in::Record& record = stand_in::TheRecord();
  Device* device = nullptr;
};

TEST_F(HipDeviceTest, TakesItsTargetFromTheDevice) {
  EXPECT_EQ(device->kind(), "hip");
  EXPECT_EQ(device->model(), "Stand-in MI300A");
  EXPECT_EQ(device->target().name, "gfx942");
  EXPECT_EQ(device->target().units, 228);
}

TEST_F(HipDeviceTest, PassesEachParameterAsTheKernelDeclaresIt) {
  ABSL_ASSERT_OK(Transform({.shape = {1000, 256}, .axes = {1}},
                           {.backward = true, .scale = 0.5, .stream = this}));
  ABSL_ASSERT_OK(Transform(
      {.scalar = plan::Scalar::kDouble, .shape = {1000, 256}, .axes = {1}},
      {.scale = 3}));
  ASSERT_EQ(record.launches.size(), 2);
  EXPECT_EQ(record.launches[0].stream, this);
  const auto argument = [&](int launch, codegen::Argument which) {
    return record.launches[launch].parameters[int{codegen::kLds} + which];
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
                              ScheduleOf({.shape = {batch, 4096}, .axes = {1}}))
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
      {.hooks = {{{.user = user.get()}, {.function = user.get() + 4}}}}));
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
  EXPECT_THAT(failed, testing::ElementsAre("allocate", "allocate", "allocate",
                                           "compile", "copy", "launch",
                                           "launch", "load"));
}

TEST_F(HipDeviceTest, AnExecutionWithAWorkBufferOnlyLaunches) {
  const Executable executable(*device, ScheduleOf({.shape = {1 << 16}}));
  ABSL_ASSERT_OK(executable.Prepare());
  const int64_t work_bytes = executable.schedule().work_bytes();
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
        Executable::Create(device, ScheduleOf({.shape = {256}})).value();
    early = Executable::Create(device, ScheduleOf({.shape = {100}})).value();
    std::exit(0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace morpho::runtime
