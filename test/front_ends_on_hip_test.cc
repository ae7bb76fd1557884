// rocFFT's and hipFFT's functions together on the hip device, with the real
// hipRTC, against a stand-in for HIP's runtime.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hipfft/hipfft.h"
#include "morpho/devices.h"
#include "rocfft/rocfft.h"
#include "runtime/gpu/stand_in_hip.h"

import morpho.runtime;

namespace morpho {
namespace {

TEST(FrontEndsOnHipTest, CompileOnlyWhatIsUsedAndShareIt) {
  setenv("MORPHO_DEVICE", "hip", /*replace=*/1);
  setenv("MORPHO_CACHE_DIR", "off", /*replace=*/1);
  stand_in::Record& record = stand_in::TheRecord();
  const std::shared_ptr<void> memory = AllocateMemory(1 << 20).value();
  void* data = memory.get();
  const int objects = record.live_objects;
  hipfftHandle handle = nullptr;
  ASSERT_EQ(hipfftPlan1d(&handle, 100, HIPFFT_R2C, 99), HIPFFT_SUCCESS);
  EXPECT_EQ(record.compiles, 0);

  record.current_device = 1;
  const runtime::Handle stream =
      runtime::OpenDevice("hip", 0).value()->CreateStream().value();
  ASSERT_EQ(hipfftSetStream(handle, static_cast<hipStream_t>(stream.get())),
            HIPFFT_SUCCESS);
  ASSERT_EQ(hipfftExecR2C(handle, static_cast<float*>(data),
                          static_cast<hipfftComplex*>(data)),
            HIPFFT_SUCCESS);
  EXPECT_EQ(record.compiles, 1);
  EXPECT_EQ(record.launches.back().stream, stream.get());
  EXPECT_EQ(record.launches.back().device, 0);

  record.current_device = 0;
  rocfft_plan plan = nullptr;
  const size_t length = 100;
  ASSERT_EQ(
      rocfft_plan_create(&plan, rocfft_placement_inplace,
                         rocfft_transform_type_real_forward,
                         rocfft_precision_single, 1, &length, 99, nullptr),
      rocfft_status_success);
  EXPECT_EQ(rocfft_execute(plan, &data, nullptr, nullptr),
            rocfft_status_success);
  EXPECT_EQ(record.compiles, 1);
  EXPECT_EQ(record.launches.front().parameters,
            record.launches.back().parameters);

  record.calls_until_failure = 1;
  EXPECT_EQ(rocfft_execute(plan, &data, nullptr, nullptr),
            rocfft_status_failure);
  rocfft_plan_destroy(plan);
  hipfftDestroy(handle);
  EXPECT_EQ(record.live_objects, objects);
  EXPECT_THAT(record.misuses, testing::IsEmpty());
}

TEST(FrontEndsOnHipTest, TakeALeanerPlanWhenTheirOwnAllocationFails) {
  setenv("MORPHO_DEVICE", "hip", /*replace=*/1);
  constexpr size_t kLength = 1 << 16;
  constexpr size_t kBatch = 64;
  constexpr size_t kFreeBytes = 3 << 20;
  stand_in::Record& record = stand_in::TheRecord();
  const std::shared_ptr<void> memory =
      AllocateMemory(8 * kLength * kBatch).value();
  void* data = memory.get();
  record.memory_bytes = record.live_bytes + kFreeBytes;

  rocfft_plan plan = nullptr;
  ASSERT_EQ(
      rocfft_plan_create(&plan, rocfft_placement_inplace,
                         rocfft_transform_type_complex_forward,
                         rocfft_precision_single, 1, &kLength, kBatch, nullptr),
      rocfft_status_success);
  size_t work_bytes = 0;
  rocfft_plan_get_work_buffer_size(plan, &work_bytes);
  EXPECT_GT(work_bytes, kFreeBytes);
  EXPECT_EQ(rocfft_execute(plan, &data, nullptr, nullptr),
            rocfft_status_success);
  rocfft_plan_destroy(plan);

  hipfftHandle handle = nullptr;
  ASSERT_EQ(hipfftPlan1d(&handle, kLength, HIPFFT_C2C, kBatch), HIPFFT_SUCCESS);
  ASSERT_EQ(hipfftGetSize(handle, &work_bytes), HIPFFT_SUCCESS);
  EXPECT_LE(work_bytes, kFreeBytes);
  auto* const numbers = static_cast<hipfftComplex*>(data);
  EXPECT_EQ(hipfftExecC2C(handle, numbers, numbers, HIPFFT_FORWARD),
            HIPFFT_SUCCESS);
  hipfftDestroy(handle);

  // Less than one transform.
  record.memory_bytes = record.live_bytes + kLength;
  EXPECT_EQ(hipfftPlan1d(&handle, kLength, HIPFFT_C2C, kBatch),
            HIPFFT_ALLOC_FAILED);
  record.memory_bytes = SIZE_MAX;
  EXPECT_EQ(record.last_error, 0);
  EXPECT_THAT(record.misuses, testing::IsEmpty());
}

}  // namespace
}  // namespace morpho
