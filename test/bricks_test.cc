// Transforms across several simulated devices, through each interface.

#include "morpho/bricks.h"

#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hipfft/hipfftMp.h"
#include "morpho.h"
#include "morpho/devices.h"
#include "morpho/fft.h"
#include "rocfft/rocfft.h"
#include "tools/status_matchers.h"

import morpho.test.field_trial;

namespace morpho::test {
namespace {

using ::testing::Each;
using Complex = std::complex<float>;

class BricksTest : public testing::Test {
 protected:
  void SetUp() override {
    setenv("MORPHO_DEVICE", "sim", /*replace=*/1);
    setenv("MORPHO_SIM_DEVICES", "8", /*replace=*/1);
    for (size_t index = 0; index < data.size(); ++index)
      data[index] = std::polar(1.0F, static_cast<float>(index * index));
    ABSL_ASSERT_OK(
        Plan::Create(problem)->Execute(data.data(), expected.data()));
  }

  static float Distance(const std::vector<Complex>& left,
                        const std::vector<Complex>& right) {
    float sum = 0;
    for (size_t index = 0; index < left.size(); ++index)
      sum += std::abs(left[index] - right[index]);
    return sum / static_cast<float>(left.size());
  }

  const Problem problem = {.shape = {5, 6, 4}};
  std::vector<Complex> data = std::vector<Complex>(120);
  std::vector<Complex> expected = data;
  std::vector<Complex> actual = data;
};

TEST_F(BricksTest, RandomDecompositionsMatchFftw) {
  for (uint32_t seed = 0; seed < 500; ++seed)
    ABSL_EXPECT_OK(CheckField(
        RandomFieldTrial(seed, 1, 1 + static_cast<int>(seed % 8)), 0, nullptr))
        << seed;
}

TEST_F(BricksTest, RandomConvolutionsAndCroppedSpectraMatchFftw) {
  for (uint32_t seed = 0; seed < 400; ++seed)
    ABSL_EXPECT_OK(
        CheckField(RandomFieldTrial(seed, 1, 1 + static_cast<int>(seed % 8),
                                    /*fused=*/true),
                   0, nullptr))
        << seed;
}

TEST_F(BricksTest, BricksLargeEnoughToGoInChunks) {
  const Problem large = {.shape = {2, 1 << 22}, .axes = {0}, .in_place = true};
  FieldTrial trial = {large, {SplitEvenly(large, {0, 1}, 1, 0).value()}};
  for (Brick& brick : trial.ranks[0].input) brick.strides = {1 << 21, 1};
  for (Brick& brick : trial.ranks[0].output) brick.strides = {0, 1};
  ABSL_EXPECT_OK(CheckField(trial, 0, nullptr));
}

TEST_F(BricksTest, BadArgumentsAreRefusedBeforeAnythingIsWritten) {
  MORPHO_EXPECT_ERROR(
      FieldPlan::Create(problem, SplitEvenly(problem, {0, 8}).value()),
      "no device 8");
  const FieldPlan plan =
      FieldPlan::Create(problem, SplitEvenly(problem, {0, 1}).value()).value();
  const std::vector<const void*> inputs = {&data[0], &data[72]};
  const std::vector<void*> outputs = {&actual[0], &actual[72]};
  MORPHO_EXPECT_ERROR(plan.Execute(inputs, {outputs[0]}),
                      "1 pointers for 2 output bricks");
  MORPHO_EXPECT_ERROR(plan.Execute(inputs, {outputs[0], nullptr}),
                      "output brick 1 is null");
  MORPHO_EXPECT_ERROR(plan.Execute(inputs, {outputs[0], &data[0]}),
                      "not in place");
  MORPHO_EXPECT_ERROR(
      plan.Execute(inputs, outputs,
                   {{.device = 1, .work = this, .work_bytes = 8}}),
      "work buffer of device 1 has 8 bytes");
  const std::shared_ptr<void> elsewhere = AllocateMemory(8 * 72, 1).value();
  MORPHO_EXPECT_ERROR(plan.Execute({elsewhere.get(), inputs[1]}, outputs),
                      "on device 0 is given memory of device 1");
  EXPECT_THAT(actual, Each(Complex()));
  ABSL_EXPECT_OK(plan.Execute(inputs, outputs));
  EXPECT_LT(Distance(actual, expected), 1e-5);
}

TEST_F(BricksTest, NoPhaseOfHalvesOverflows) {
  const Problem halves = {.shape = {8, 8},
                          .precision = Precision::kF16,
                          .scale = 1.0 / 64,
                          .in_place = true};
  std::vector<_Float16> numbers(128, 32768);
  ABSL_ASSERT_OK(
      FieldPlan::Create(halves, SplitEvenly(halves, {0, 1}).value())
          ->Execute({&numbers[0], &numbers[64]}, {&numbers[0], &numbers[64]}));
  EXPECT_EQ(static_cast<float>(numbers[0]), 32768);
}

TEST_F(BricksTest, HalvesGiveWhatOneDeviceDoesWhereTheirEnergyIsUneven) {
  const Problem halves = {.shape = {256, 256},
                          .precision = Precision::kF16,
                          .scale = 1.0 / 256,
                          .in_place = true};
  std::vector<_Float16> numbers(2 << 16);
  for (int column = 0; column < 256; ++column) numbers[2 * column] = 6000;
  ABSL_ASSERT_OK(FieldPlan::Create(halves, SplitEvenly(halves, {0, 1}).value())
                     ->Execute({&numbers[0], &numbers[1 << 16]},
                               {&numbers[0], &numbers[1 << 16]}));
  for (int index = 0; index < 2 << 16; ++index)
    ASSERT_NEAR(static_cast<float>(numbers[index]), index % 512 == 0 ? 6000 : 0,
                1e-2)
        << index;
}

TEST_F(BricksTest, AnEmptyBatchHasEmptyBricks) {
  const Problem empty = {.shape = {0, 6, 4}, .axes = {1, 2}};
  const FieldPlan plan =
      FieldPlan::Create(empty, SplitEvenly(empty, {0, 1}).value()).value();
  ABSL_EXPECT_OK(plan.Execute({nullptr, nullptr}, {nullptr, nullptr}));
}

TEST_F(BricksTest, ThroughTheCApi) {
  const morpho_problem whole = {
      .size = sizeof(whole), .rank = 3, .shape = problem.shape.data()};
  int64_t bounds[2][2][3];
  morpho_brick bricks[2];
  for (const int index : {0, 1}) {
    ASSERT_EQ(morpho_split_evenly(&whole, 0, nullptr, 2, index,
                                  bounds[index][0], bounds[index][1]),
              MORPHO_OK);
    bricks[index] = {bounds[index][0], bounds[index][1], nullptr, index};
  }
  const morpho_distribution slabs = {sizeof(slabs), 2,      bricks, 2,
                                     bricks,        nullptr};
  morpho_field_plan* plan = nullptr;
  ASSERT_EQ(morpho_field_plan_create(&whole, &slabs, &plan), MORPHO_OK);
  morpho_device_execution second = {.device = 1};
  ASSERT_EQ(morpho_field_plan_work_bytes(plan, 1, &second.work_bytes),
            MORPHO_OK);
  const std::shared_ptr<void> work =
      AllocateMemory(second.work_bytes, 1).value();
  second.work = work.get();
  const void* inputs[] = {&data[0], &data[72]};
  void* outputs[] = {&actual[0], &actual[72]};
  EXPECT_EQ(morpho_field_plan_execute(plan, inputs, outputs, 1, &second),
            MORPHO_OK);
  EXPECT_LT(Distance(actual, expected), 1e-5);
  char* text = nullptr;
  ASSERT_EQ(morpho_field_plan_describe(plan, &text), MORPHO_OK);
  EXPECT_THAT(text, testing::HasSubstr("exchange 2: "));
  morpho_free(text);
  morpho_field_plan_destroy(plan);

  morpho_field_convolution* convolution = nullptr;
  EXPECT_EQ(morpho_field_convolution_create(&whole, &slabs, 7, &convolution),
            MORPHO_INVALID_ARGUMENT);
  ASSERT_EQ(morpho_field_convolution_create(&whole, &slabs, MORPHO_REAL,
                                            &convolution),
            MORPHO_OK);
  const std::vector<float> ones(72, 1);
  const void* spectra[] = {ones.data(), ones.data()};
  EXPECT_EQ(morpho_field_convolution_execute(convolution, inputs, nullptr,
                                             outputs, 0, nullptr),
            MORPHO_INVALID_ARGUMENT);
  EXPECT_EQ(morpho_field_convolution_execute(convolution, inputs, spectra,
                                             outputs, 0, nullptr),
            MORPHO_OK);
  EXPECT_LT(Distance(actual, data), 1e-6);
  morpho_field_convolution_destroy(convolution);
}

TEST_F(BricksTest, ThroughRocfftWithAFieldOnOneSide) {
  rocfft_field field = nullptr;
  rocfft_plan_description description = nullptr;
  rocfft_field_create(&field);
  rocfft_plan_description_create(&description);
  EXPECT_EQ(rocfft_plan_description_add_infield(description, field),
            rocfft_status_invalid_arg_value);
  EXPECT_EQ(rocfft_plan_description_add_outfield(description, nullptr),
            rocfft_status_invalid_arg_value);
  EXPECT_EQ(rocfft_field_add_brick(field, nullptr),
            rocfft_status_invalid_arg_value);
  EXPECT_EQ(
      rocfft_plan_description_set_comm(description, rocfft_comm_mpi, nullptr),
      rocfft_status_invalid_arg_value);
  EXPECT_EQ(
      rocfft_plan_description_set_comm(description, rocfft_comm_mpi, this),
      rocfft_status_failure);
  const size_t lengths[] = {4, 6, 5};
  const size_t strides[] = {1, 4, 24, 120};
  rocfft_plan plan = nullptr;
  const auto create = [&](rocfft_result_placement placement) {
    rocfft_plan_destroy(plan);
    return rocfft_plan_create(
        &plan, placement, rocfft_transform_type_complex_forward,
        rocfft_precision_single, 3, lengths, 1, description);
  };
  for (const size_t start : {0, 3}) {
    const size_t lower[] = {0, start, 0, 0};
    const size_t upper[] = {4, start + 3, 5, 1};
    rocfft_brick brick = nullptr;
    EXPECT_EQ(rocfft_brick_create(nullptr, lower, upper, strides, 4, 0),
              rocfft_status_invalid_arg_value);
    rocfft_brick_create(&brick, lower, upper, strides, 4,
                        static_cast<int>(start));
    rocfft_field_add_brick(field, brick);
    rocfft_brick_destroy(brick);
    rocfft_plan_description_add_infield(description, field);
    EXPECT_EQ(create(rocfft_placement_notinplace),
              start == 0 ? rocfft_status_failure : rocfft_status_success);
  }
  void* inputs[] = {&data[0], &data[12]};
  void* output = actual.data();
  EXPECT_EQ(rocfft_execute(plan, inputs, &output, nullptr),
            rocfft_status_success);
  EXPECT_LT(Distance(actual, expected), 1e-5);
  ASSERT_EQ(create(rocfft_placement_inplace), rocfft_status_success);
  EXPECT_EQ(rocfft_execute(plan, inputs, nullptr, nullptr),
            rocfft_status_success);
  EXPECT_LT(Distance(data, expected), 1e-5);
  rocfft_plan_destroy(plan);
  rocfft_plan_description_destroy(description);
  rocfft_field_destroy(field);
}

class HipfftBricksTest : public BricksTest {
 protected:
  ~HipfftBricksTest() override {
    for (hipLibXtDesc* array : arrays) hipfftXtFree(array);
    for (hipfftHandle handle : handles) hipfftDestroy(handle);
  }

  hipfftHandle Spread(std::vector<int> lengths, hipfftType type, int batch = 1,
                      hipfftResult result = HIPFFT_SUCCESS) {
    int gpus[] = {4, 0, 2};
    hipfftCreate(&handles.emplace_back());
    EXPECT_EQ(hipfftXtSetGPUs(handles.back(), 3, gpus), HIPFFT_SUCCESS);
    EXPECT_EQ(
        hipfftMakePlanMany(handles.back(), static_cast<int>(lengths.size()),
                           lengths.data(), nullptr, 1, 1, nullptr, 1, 1, type,
                           batch, work_sizes),
        result);
    return handles.back();
  }

  hipLibXtDesc* Filled(hipfftHandle plan, hipfftXtSubFormat format) {
    EXPECT_EQ(hipfftXtMalloc(plan, &arrays.emplace_back(), format),
              HIPFFT_SUCCESS);
    EXPECT_EQ(hipfftXtMemcpy(plan, arrays.back(), data.data(),
                             HIPFFT_COPY_HOST_TO_DEVICE),
              HIPFFT_SUCCESS);
    return arrays.back();
  }

  const std::vector<Complex>& Fetched(hipfftHandle plan, hipLibXtDesc* array) {
    EXPECT_EQ(
        hipfftXtMemcpy(plan, actual.data(), array, HIPFFT_COPY_DEVICE_TO_HOST),
        HIPFFT_SUCCESS);
    return actual;
  }

  size_t work_sizes[3] = {};
  std::vector<hipfftHandle> handles;
  std::vector<hipLibXtDesc*> arrays;
};

TEST_F(HipfftBricksTest, InPlaceShufflesAndACopyRestoresTheOrder) {
  hipfftHandle plan = Spread({5, 6, 4}, HIPFFT_C2C);
  EXPECT_THAT(work_sizes, Each(testing::Gt(0)));
  hipLibXtDesc* array = Filled(plan, HIPFFT_XT_FORMAT_INPLACE);
  hipLibXtDesc* other = Filled(plan, HIPFFT_XT_FORMAT_INPLACE);
  ASSERT_EQ(hipfftXtExecDescriptorC2C(plan, array, array, HIPFFT_FORWARD),
            HIPFFT_SUCCESS);
  EXPECT_EQ(array->subFormat, HIPFFT_XT_FORMAT_INPLACE_SHUFFLED);
  EXPECT_LT(Distance(Fetched(plan, array), expected), 1e-5);
  ASSERT_EQ(hipfftXtMemcpy(plan, other, array, HIPFFT_COPY_DEVICE_TO_DEVICE),
            HIPFFT_SUCCESS);
  EXPECT_LT(Distance(Fetched(plan, other), expected), 1e-5);
}

TEST_F(HipfftBricksTest, OutOfPlaceKeepsTheCutAndTheFirstGpusTakeTheRemainder) {
  hipfftHandle plan = Spread({5, 6, 4}, HIPFFT_C2C);
  hipLibXtDesc* input = Filled(plan, HIPFFT_XT_FORMAT_INPUT);
  hipLibXtDesc* output = Filled(plan, HIPFFT_XT_FORMAT_OUTPUT);
  EXPECT_THAT(std::span(input->descriptor->size, 3),
              testing::ElementsAre(384, 384, 192));
  ASSERT_EQ(hipfftXtExecDescriptor(plan, input, output, HIPFFT_FORWARD),
            HIPFFT_SUCCESS);
  EXPECT_LT(Distance(Fetched(plan, output), expected), 1e-5);
}

TEST_F(HipfftBricksTest, RealsGoThereAndBackInPlace) {
  for (const auto& [lengths, batch] :
       {std::pair(std::vector{5, 6, 6}, 1), {{30, 6}, 1}, {{15, 6}, 2}}) {
    hipfftHandle forward = Spread(lengths, HIPFFT_R2C, batch);
    hipLibXtDesc* array = Filled(forward, HIPFFT_XT_FORMAT_INPLACE);
    ASSERT_EQ(hipfftXtExecDescriptorR2C(forward, array, array), HIPFFT_SUCCESS);
    ASSERT_EQ(hipfftXtExecDescriptorC2R(Spread(lengths, HIPFFT_C2R, batch),
                                        array, array),
              HIPFFT_SUCCESS);
    Fetched(forward, array);
    for (size_t index = 0; index < data.size(); ++index)
      actual[index] = index % 4 == 3
                          ? data[index]
                          : actual[index] * static_cast<float>(batch) / 180.0F;
    EXPECT_LT(Distance(actual, data), 1e-6);
  }
}

TEST_F(HipfftBricksTest, OneRowGoesOverSeveralGpus) {
  ABSL_ASSERT_OK(
      Plan::Create({.shape = {120}})->Execute(data.data(), expected.data()));
  hipfftHandle plan = Spread({120}, HIPFFT_C2C);
  hipLibXtDesc* array = Filled(plan, HIPFFT_XT_FORMAT_INPLACE);
  ASSERT_EQ(hipfftXtExecDescriptorC2C(plan, array, array, HIPFFT_FORWARD),
            HIPFFT_SUCCESS);
  EXPECT_LT(Distance(Fetched(plan, array), expected), 1e-5);

  ABSL_ASSERT_OK(Plan::Create({.shape = {238}, .domain = Domain::kReal})
                     ->Execute(data.data(), expected.data()));
  plan = Spread({238}, HIPFFT_R2C);
  array = Filled(plan, HIPFFT_XT_FORMAT_INPLACE);
  ASSERT_EQ(hipfftXtExecDescriptorR2C(plan, array, array), HIPFFT_SUCCESS);
  EXPECT_LT(Distance(Fetched(plan, array), expected), 1e-5);
}

TEST_F(HipfftBricksTest, RefusesMisuse) {
  Spread({0}, HIPFFT_C2C, 1, HIPFFT_INVALID_SIZE);
  hipfftHandle plan = Spread({60}, HIPFFT_C2C, 2);
  hipLibXtDesc* array = Filled(plan, HIPFFT_XT_FORMAT_INPLACE);
  hipLibXtDesc* none = nullptr;
  int absent = 8;
  EXPECT_THAT(
      (std::vector{hipfftXtSetGPUs(plan, 0, &absent),
                   hipfftXtSetGPUs(plan, 1, &absent),
                   hipfftXtSetGPUs(plan, 1, nullptr),
                   hipfftXtMemcpy(plan, array, array, HIPFFT_COPY_UNDEFINED),
                   hipfftXtExecDescriptor(Spread({64}, HIPFFT_C2C, 2), array,
                                          array, HIPFFT_FORWARD)}),
      Each(HIPFFT_INVALID_VALUE));
  EXPECT_THAT((std::vector{
                  hipfftXtExec(plan, this, this, HIPFFT_FORWARD),
                  hipfftXtMalloc(handles[0], &none, HIPFFT_XT_FORMAT_INPUT),
                  hipfftXtExecDescriptorZ2Z(plan, array, array, HIPFFT_FORWARD),
                  hipfftXtExecDescriptorD2Z(plan, array, array),
                  hipfftXtExecDescriptorZ2D(plan, array, array),
                  hipfftMpAttachComm(plan, HIPFFT_COMM_MPI, this)}),
              Each(HIPFFT_INVALID_PLAN));
  EXPECT_EQ(hipfftXtMalloc(plan, &none, HIPFFT_XT_FORMAT_INPLACE_SHUFFLED),
            HIPFFT_NOT_SUPPORTED);
  EXPECT_EQ(hipfftXtMalloc(plan, &none, HIPFFT_XT_FORMAT_1D_INPUT_SHUFFLED),
            HIPFFT_NOT_IMPLEMENTED);
  EXPECT_EQ(hipfftXtSetSubformatDefault(handles[0], HIPFFT_XT_FORMAT_INPUT,
                                        HIPFFT_XT_FORMAT_INPUT),
            HIPFFT_NOT_IMPLEMENTED);
  EXPECT_EQ(hipfftXtFree(nullptr), HIPFFT_SUCCESS);
  EXPECT_EQ(Fetched(plan, array), data);
}

}  // namespace
}  // namespace morpho::test
