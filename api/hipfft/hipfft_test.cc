#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hipfft/hipfftXt.h"

namespace {

using ::testing::ElementsAre;
using Complex = std::complex<float>;
using Long = long long;  // NOLINT(google-runtime-int): it is hipFFT's type.

static_assert(sizeof(hipXtDesc) == 1296 && offsetof(hipXtDesc, data) == 264 &&
              offsetof(hipXtDesc, size) == 776);
static_assert(sizeof(hipLibXtDesc) == 32 &&
              offsetof(hipLibXtDesc, subFormat) == 20);

template <typename To, typename From>
To* As(std::vector<From>& numbers) {
  return reinterpret_cast<To*>(numbers.data());
}

class HipfftTest : public testing::Test {
 protected:
  void SetUp() override {
    setenv("MORPHO_DEVICE", "sim", /*replace=*/1);
    ASSERT_EQ(hipfftCreate(&plan), HIPFFT_SUCCESS);
  }
  void TearDown() override { EXPECT_EQ(hipfftDestroy(plan), HIPFFT_SUCCESS); }

  // For the functions that make a handle of their own.
  hipfftHandle* Fresh() {
    hipfftDestroy(plan);
    return &plan;
  }

  hipfftResult Many(std::vector<int> lengths, std::vector<int> input,
                    std::vector<int> output, int stride = 1, int distance = 0,
                    int batch = 1) {
    return hipfftMakePlanMany(plan, static_cast<int>(lengths.size()),
                              lengths.data(), input.data(), stride, distance,
                              output.data(), stride, distance, HIPFFT_C2C,
                              batch, nullptr);
  }

  hipfftResult Typed(hipDataType input, hipDataType output,
                     hipDataType execution) {
    Long length = 2;
    return hipfftXtMakePlanMany(plan, 1, &length, nullptr, 1, 1, input, nullptr,
                                1, 1, output, 1, nullptr, execution);
  }

  hipfftHandle plan = nullptr;
  std::vector<Complex> data = {1, 2, 3, 4};
};

TEST_F(HipfftTest, OneHandleServesBothPlacementsAndDirections) {
  ASSERT_EQ(hipfftExtPlanScaleFactor(plan, 0.5), HIPFFT_SUCCESS);
  ASSERT_EQ(hipfftMakePlan1d(plan, 4, HIPFFT_C2C, 1, nullptr), HIPFFT_SUCCESS);
  ASSERT_EQ(hipfftSetStream(plan, nullptr), HIPFFT_SUCCESS);
  std::vector<Complex> spectrum(4);
  ASSERT_EQ(hipfftExecC2C(plan, As<hipfftComplex>(data),
                          As<hipfftComplex>(spectrum), HIPFFT_FORWARD),
            HIPFFT_SUCCESS);
  EXPECT_THAT(spectrum, ElementsAre(5, Complex(-1, 1), -1, Complex(-1, -1)));
  ASSERT_EQ(
      hipfftXtExec(plan, spectrum.data(), spectrum.data(), HIPFFT_BACKWARD),
      HIPFFT_SUCCESS);
  EXPECT_EQ(spectrum, data);
}

TEST_F(HipfftTest, TheLastLengthIsHalvedAndRowsArePaddedOnlyInPlace) {
  ASSERT_EQ(hipfftPlan2d(Fresh(), 2, 4, HIPFFT_R2C), HIPFFT_SUCCESS);
  std::vector<float> packed = {1, 2, 3, 4, 1, 1, 1, 1};
  std::vector<Complex> padded = {{1, 2}, {3, 4}, 0, {1, 1}, {1, 1}, 0};
  std::vector<Complex> spectrum(6);
  ASSERT_EQ(hipfftExecR2C(plan, packed.data(), As<hipfftComplex>(spectrum)),
            HIPFFT_SUCCESS);
  ASSERT_EQ(hipfftExecR2C(plan, As<float>(padded), As<hipfftComplex>(padded)),
            HIPFFT_SUCCESS);
  EXPECT_THAT(spectrum,
              ElementsAre(14, Complex(-2, 2), -2, 6, Complex(-2, 2), -2));
  EXPECT_EQ(padded, spectrum);
  ASSERT_EQ(hipfftPlan3d(Fresh(), 1, 2, 4, HIPFFT_C2R), HIPFFT_SUCCESS);
  ASSERT_EQ(hipfftExecC2R(plan, As<hipfftComplex>(spectrum), packed.data()),
            HIPFFT_SUCCESS);
  EXPECT_THAT(packed, ElementsAre(8, 16, 24, 32, 8, 8, 8, 8));
  EXPECT_EQ(padded, spectrum);
}

TEST_F(HipfftTest, TransformsDoublesAndHalves) {
  std::vector<double> real = {1, 2};
  std::vector<std::complex<double>> complex(2);
  ASSERT_EQ(hipfftPlan1d(Fresh(), 2, HIPFFT_D2Z, 1), HIPFFT_SUCCESS);
  ASSERT_EQ(hipfftExecD2Z(plan, real.data(), As<hipfftDoubleComplex>(complex)),
            HIPFFT_SUCCESS);
  ASSERT_EQ(hipfftMakePlan2d(plan, 2, 1, HIPFFT_Z2Z, nullptr), HIPFFT_SUCCESS);
  ASSERT_EQ(hipfftExecZ2Z(plan, As<hipfftDoubleComplex>(complex),
                          As<hipfftDoubleComplex>(complex), HIPFFT_FORWARD),
            HIPFFT_SUCCESS);
  ASSERT_EQ(hipfftMakePlan3d(plan, 1, 1, 2, HIPFFT_Z2D, nullptr),
            HIPFFT_SUCCESS);
  ASSERT_EQ(hipfftExecZ2D(plan, As<hipfftDoubleComplex>(complex), real.data()),
            HIPFFT_SUCCESS);
  EXPECT_THAT(real, ElementsAre(6, -2));

  std::vector<_Float16> halves = {1, 2, 0, 0};
  ASSERT_EQ(Typed(HIP_R_16F, HIP_C_16F, HIP_C_16F), HIPFFT_SUCCESS);
  ASSERT_EQ(hipfftXtExec(plan, halves.data(), halves.data(), /*ignored*/ 0),
            HIPFFT_SUCCESS);
  EXPECT_THAT(std::vector<float>(halves.begin(), halves.end()),
              ElementsAre(3, 0, -1, 0));
}

TEST_F(HipfftTest, EmbedsGiveTheLayoutAndWithoutThemStridesAreIgnored) {
  ASSERT_EQ(Many({2}, {}, {}, /*stride=*/7, /*distance=*/1, /*batch=*/2),
            HIPFFT_SUCCESS);
  ASSERT_EQ(hipfftXtExec(plan, data.data(), data.data(), HIPFFT_FORWARD),
            HIPFFT_SUCCESS);
  EXPECT_THAT(data, ElementsAre(3, -1, 7, -1));
  ASSERT_EQ(Many({2}, {0}, {0}, /*stride=*/2, /*distance=*/1, /*batch=*/2),
            HIPFFT_SUCCESS);
  ASSERT_EQ(hipfftXtExec(plan, data.data(), data.data(), HIPFFT_FORWARD),
            HIPFFT_SUCCESS);
  EXPECT_THAT(data, ElementsAre(10, -2, -4, 0));

  int lengths[] = {2, 2};
  int wide[] = {2, 3};
  std::vector<Complex> input = {1, 2, 9, 3, 4};
  ASSERT_EQ(hipfftPlanMany(Fresh(), 2, lengths, wide, 1, 0, lengths, 1, 0,
                           HIPFFT_C2C, 1),
            HIPFFT_SUCCESS);
  ASSERT_EQ(hipfftXtExec(plan, input.data(), data.data(), HIPFFT_FORWARD),
            HIPFFT_SUCCESS);
  EXPECT_THAT(data, ElementsAre(10, -2, -4, 0));
  EXPECT_EQ(hipfftXtExec(plan, input.data(), input.data(), HIPFFT_FORWARD),
            HIPFFT_INVALID_PLAN);
}

TEST_F(HipfftTest, EveryWayToAskGivesTheSameWorkSize) {
  int length = 1 << 16;
  Long long_length = length;
  std::vector<size_t> sizes(13);
  size_t* size = sizes.data();
  hipfftEstimate1d(length, HIPFFT_C2C, 1, size++);
  hipfftEstimate2d(1, length, HIPFFT_C2C, size++);
  hipfftEstimate3d(1, length, 1, HIPFFT_C2C, size++);
  hipfftEstimateMany(1, &length, nullptr, 1, 1, nullptr, 1, 1, HIPFFT_C2C, 1,
                     size++);
  hipfftGetSize1d(nullptr, length, HIPFFT_C2C, 1, size++);
  hipfftGetSize2d(plan, length, 1, HIPFFT_C2C, size++);
  hipfftGetSize3d(plan, length, 1, 1, HIPFFT_C2C, size++);
  hipfftGetSizeMany(plan, 1, &length, nullptr, 1, 1, nullptr, 1, 1, HIPFFT_C2C,
                    1, size++);
  hipfftGetSizeMany64(plan, 1, &long_length, nullptr, 1, 1, nullptr, 1, 1,
                      HIPFFT_C2C, 1, size++);
  hipfftXtGetSizeMany(plan, 1, &long_length, nullptr, 1, 1, HIP_C_32F, nullptr,
                      1, 1, HIP_C_32F, 1, size++, HIP_C_32F);
  EXPECT_EQ(hipfftXtExec(plan, this, this, HIPFFT_FORWARD),
            HIPFFT_INVALID_PLAN);
  hipfftMakePlan1d(plan, length, HIPFFT_C2C, 1, size++);
  hipfftMakePlanMany64(plan, 1, &long_length, nullptr, 1, 1, nullptr, 1, 1,
                       HIPFFT_C2C, 1, size++);
  hipfftGetSize(plan, size);
  EXPECT_GT(*size, 0);
  EXPECT_THAT(sizes, testing::Each(*size));
  hipfftEstimate1d(2048, HIPFFT_Z2D, 1, size);
  EXPECT_EQ(*size, 0);
}

TEST_F(HipfftTest, RunsWithTheCallersWorkAreaOrNone) {
  size_t bytes = 0;
  ASSERT_EQ(hipfftSetAutoAllocation(plan, 0), HIPFFT_SUCCESS);
  ASSERT_EQ(hipfftMakePlan1d(plan, 1 << 16, HIPFFT_C2C, 1, &bytes),
            HIPFFT_SUCCESS);
  data.assign(1 << 16, 0);
  data[0] = 1;
  ASSERT_EQ(hipfftXtExec(plan, data.data(), data.data(), HIPFFT_FORWARD),
            HIPFFT_SUCCESS);
  std::string work(bytes, 'x');
  void* area = work.data();
  ASSERT_EQ(hipfftXtSetWorkArea(plan, &area), HIPFFT_SUCCESS);
  ASSERT_EQ(hipfftXtExec(plan, data.data(), data.data(), HIPFFT_FORWARD),
            HIPFFT_SUCCESS);
  EXPECT_EQ(data[0], Complex(1 << 16));
  EXPECT_NE(work, std::string(bytes, 'x'));
  EXPECT_EQ(hipfftSetWorkArea(plan, nullptr), HIPFFT_SUCCESS);
  EXPECT_EQ(hipfftXtExec(plan, data.data(), data.data(), HIPFFT_FORWARD),
            HIPFFT_SUCCESS);
}

TEST_F(HipfftTest, AHandlePlansAgainAfterAnAllocationFails) {
  Long length = Long{1} << 38;
  EXPECT_EQ(hipfftMakePlanMany64(plan, 1, &length, nullptr, 1, 1, nullptr, 1, 1,
                                 HIPFFT_Z2Z, 1, nullptr),
            HIPFFT_ALLOC_FAILED);
  EXPECT_EQ(hipfftMakePlan1d(plan, 4, HIPFFT_C2C, 1, nullptr), HIPFFT_SUCCESS);
}

Complex Doubled(const Complex* data, size_t offset, void*, void*) {
  return 2.0F * data[offset];
}

TEST_F(HipfftTest, ACallbackMustSuitThePlan) {
  void* function = reinterpret_cast<void*>(Doubled);
  ASSERT_EQ(hipfftXtSetCallback(plan, &function, HIPFFT_CB_LD_COMPLEX, nullptr),
            HIPFFT_SUCCESS);
  EXPECT_EQ(hipfftMakePlan1d(plan, 4, HIPFFT_R2C, 1, nullptr),
            HIPFFT_INVALID_VALUE);
  EXPECT_EQ(Typed(HIP_C_16F, HIP_C_16F, HIP_C_16F), HIPFFT_INVALID_VALUE);
  ASSERT_EQ(hipfftMakePlan1d(plan, 1, HIPFFT_C2C, 4, nullptr), HIPFFT_SUCCESS);
  for (const hipfftXtCallbackType type :
       {HIPFFT_CB_LD_REAL, HIPFFT_CB_ST_COMPLEX_DOUBLE, HIPFFT_CB_UNDEFINED})
    EXPECT_EQ(hipfftXtSetCallback(plan, &function, type, nullptr),
              HIPFFT_INVALID_VALUE);
  EXPECT_EQ(hipfftXtSetCallbackSharedSize(plan, HIPFFT_CB_LD_COMPLEX, 0),
            HIPFFT_SUCCESS);
  EXPECT_EQ(hipfftXtSetCallbackSharedSize(plan, HIPFFT_CB_LD_COMPLEX, 8),
            HIPFFT_INVALID_VALUE);
  ASSERT_EQ(hipfftXtExec(plan, data.data(), data.data(), HIPFFT_FORWARD),
            HIPFFT_SUCCESS);
  ASSERT_EQ(hipfftXtClearCallback(plan, HIPFFT_CB_LD_COMPLEX), HIPFFT_SUCCESS);
  ASSERT_EQ(hipfftXtExec(plan, data.data(), data.data(), HIPFFT_FORWARD),
            HIPFFT_SUCCESS);
  EXPECT_THAT(data, ElementsAre(2, 4, 6, 8));
}

TEST_F(HipfftTest, ALinkedCallbackIsCheckedAndSetBeforePlanning) {
  EXPECT_EQ(hipfftXtSetJITCallback(plan, "a\"b", "code", 4, HIPFFT_CB_LD_REAL,
                                   nullptr),
            HIPFFT_INVALID_VALUE);
  EXPECT_EQ(hipfftXtSetJITCallback(plan, "name", nullptr, 0, HIPFFT_CB_LD_REAL,
                                   nullptr),
            HIPFFT_INVALID_VALUE);
  ASSERT_EQ(hipfftMakePlan1d(plan, 4, HIPFFT_R2C, 1, nullptr), HIPFFT_SUCCESS);
  EXPECT_EQ(hipfftXtSetJITCallback(plan, "name", "code", 4, HIPFFT_CB_LD_REAL,
                                   nullptr),
            HIPFFT_INVALID_PLAN);
}

TEST_F(HipfftTest, RefusesBadPlans) {
  for (const int size : {-1, 0}) {
    EXPECT_EQ(hipfftPlan1d(Fresh(), size, HIPFFT_C2C, 1), HIPFFT_INVALID_SIZE);
    EXPECT_EQ(hipfftMakePlan3d(plan, 2, size, 2, HIPFFT_C2C, nullptr),
              HIPFFT_INVALID_SIZE);
    EXPECT_EQ(Many({2}, {}, {}, 1, 1, size), HIPFFT_INVALID_SIZE);
    EXPECT_EQ(Many({2, 2}, {2, 2}, {2, size}), HIPFFT_INVALID_SIZE);
  }
  int length = 2;
  EXPECT_EQ(hipfftMakePlanMany(plan, -1, &length, nullptr, 1, 1, nullptr, 1, 1,
                               HIPFFT_C2C, 1, nullptr),
            HIPFFT_INVALID_VALUE);
  EXPECT_EQ(Many({2}, {2}, {}), HIPFFT_INVALID_VALUE);
  EXPECT_EQ(Many({-2}, {}, {}), HIPFFT_INVALID_VALUE);
  EXPECT_EQ(Many({2}, {}, {}, -1), HIPFFT_INVALID_VALUE);
  EXPECT_EQ(Many({2}, {}, {}, 1, -1), HIPFFT_INVALID_VALUE);
  EXPECT_EQ(Many({2, 2, 2, 2}, {}, {}), HIPFFT_PARSE_ERROR);
  EXPECT_EQ(Many({2}, {2}, {2}, /*stride=*/0), HIPFFT_PARSE_ERROR);
  EXPECT_EQ(hipfftMakePlan1d(plan, 2, static_cast<hipfftType>(1), 1, nullptr),
            HIPFFT_NOT_IMPLEMENTED);
  EXPECT_EQ(Typed(HIP_C_16BF, HIP_C_16BF, HIP_C_16BF), HIPFFT_NOT_IMPLEMENTED);
  EXPECT_EQ(Typed(HIP_R_32F, HIP_R_32F, HIP_C_32F), HIPFFT_INVALID_VALUE);
  EXPECT_EQ(Typed(HIP_C_32F, HIP_C_64F, HIP_C_32F), HIPFFT_INVALID_VALUE);
  EXPECT_EQ(Typed(HIP_R_32F, HIP_C_32F, HIP_R_32F), HIPFFT_INVALID_VALUE);
  EXPECT_EQ(hipfftExtPlanScaleFactor(plan, NAN), HIPFFT_INVALID_VALUE);
  setenv("MORPHO_TUNING_FILE", "absent", /*replace=*/1);
  EXPECT_EQ(Many({2}, {}, {}), HIPFFT_INTERNAL_ERROR);
  unsetenv("MORPHO_TUNING_FILE");
}

TEST_F(HipfftTest, RefusesBadExecutions) {
  hipfftComplex* const array = As<hipfftComplex>(data);
  EXPECT_EQ(hipfftExecC2C(plan, array, array, HIPFFT_FORWARD),
            HIPFFT_INVALID_PLAN);
  ASSERT_EQ(hipfftMakePlan1d(plan, 2, HIPFFT_C2C, 1, nullptr), HIPFFT_SUCCESS);
  EXPECT_EQ(hipfftExecC2C(plan, nullptr, array, HIPFFT_FORWARD),
            HIPFFT_INVALID_VALUE);
  EXPECT_EQ(hipfftExecC2C(plan, array, array, 0), HIPFFT_INVALID_VALUE);
  EXPECT_EQ(hipfftExecC2C(plan, array, array + 1, HIPFFT_FORWARD),
            HIPFFT_EXEC_FAILED);
  EXPECT_EQ(hipfftExecR2C(plan, &array->x, array), HIPFFT_INVALID_PLAN);
  EXPECT_EQ(hipfftExecZ2Z(plan, As<hipfftDoubleComplex>(data),
                          As<hipfftDoubleComplex>(data), HIPFFT_FORWARD),
            HIPFFT_INVALID_PLAN);
  ASSERT_EQ(hipfftMakePlan1d(plan, 2, HIPFFT_C2R, 1, nullptr), HIPFFT_SUCCESS);
  EXPECT_EQ(hipfftXtExec(plan, array, array, HIPFFT_FORWARD),
            HIPFFT_INVALID_PLAN);
  EXPECT_THAT(data, ElementsAre(1, 2, 3, 4));
}

TEST_F(HipfftTest, NullIsAStatusAndAnUnplannedHandleIsTolerated) {
  size_t bytes = 9;
  EXPECT_THAT((std::vector{hipfftMakePlan1d(nullptr, 2, HIPFFT_C2C, 1, nullptr),
                           hipfftGetSize(nullptr, &bytes),
                           hipfftSetWorkArea(nullptr, this),
                           hipfftSetStream(nullptr, nullptr),
                           hipfftExtPlanScaleFactor(nullptr, 1),
                           hipfftXtExec(nullptr, this, this, 1),
                           hipfftXtClearCallback(nullptr, HIPFFT_CB_LD_REAL)}),
              testing::Each(HIPFFT_INVALID_PLAN));
  EXPECT_THAT((std::vector{hipfftCreate(nullptr), hipfftGetSize(plan, nullptr),
                           hipfftEstimate1d(2, HIPFFT_C2C, 1, nullptr),
                           hipfftGetVersion(nullptr),
                           hipfftGetProperty(HIPFFT_PATCH_LEVEL, nullptr)}),
              testing::Each(HIPFFT_INVALID_VALUE));
  EXPECT_THAT(
      (std::vector{hipfftDestroy(nullptr), hipfftSetAutoAllocation(nullptr, 0),
                   hipfftSetWorkArea(plan, this), hipfftGetSize(plan, &bytes)}),
      testing::Each(HIPFFT_SUCCESS));
  EXPECT_EQ(bytes, 0);
}

TEST_F(HipfftTest, TellsRocfftsVersion) {
  int numbers[2] = {};
  EXPECT_EQ(hipfftGetVersion(&numbers[0]), HIPFFT_SUCCESS);
  EXPECT_EQ(hipfftGetProperty(HIPFFT_PATCH_LEVEL, &numbers[1]), HIPFFT_SUCCESS);
  EXPECT_THAT(numbers, ElementsAre(10041, 41));
  EXPECT_EQ(
      hipfftGetProperty(static_cast<hipfftLibraryPropertyType>(3), numbers),
      HIPFFT_INVALID_VALUE);
}

}  // namespace
