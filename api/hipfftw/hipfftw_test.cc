// What //test/fftw cannot compare with FFTW: refusals, limits and inert calls.

#include "hipfft/hipfftw.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNull;

class HipfftwTest : public testing::Test {
 protected:
  HipfftwTest() { setenv("MORPHO_DEVICE", "sim", /*replace=*/0); }

  double reals[4] = {1, 2, 3, 4};
  double results[4] = {};
  fftw_complex pairs[4] = {};
};

TEST_F(HipfftwTest, WhatIsUnsupportedOrWrongGivesNull) {
  const fftw_iodim64 huge = {PTRDIFF_MAX, PTRDIFF_MAX, 1};
  setenv("HIPFFTW_LOG_EXCEPTIONS", "1", /*replace=*/1);
  testing::internal::CaptureStderr();
  EXPECT_THAT(
      (std::array{
          fftw_plan_r2r_1d(4, reals, results, std::bit_cast<fftw_r2r_kind>(11),
                           0),
          fftw_plan_r2r_1d(0, reals, results, FFTW_DHT, 0),
          fftw_plan_r2r_1d(1, reals, results, FFTW_REDFT00, 0),
          fftw_plan_dft_1d(0, pairs, pairs, FFTW_FORWARD, 0),
          fftw_plan_dft_1d(4, pairs, pairs, 0, 0),
          fftw_plan_dft(-1, nullptr, pairs, pairs, FFTW_FORWARD, 0),
          fftw_plan_dft(2, nullptr, pairs, pairs, FFTW_FORWARD, 0),
          fftw_plan_dft_3d(INT32_MAX, INT32_MAX, INT32_MAX, pairs, pairs, 1, 0),
          fftw_plan_guru64_dft(1, &huge, 0, nullptr, pairs, pairs, 1, 0)}),
      Each(IsNull()));
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              HasSubstr("11 is no kind"));
  unsetenv("HIPFFTW_LOG_EXCEPTIONS");
}

TEST_F(HipfftwTest, AFailedExecutionSaysWhyAndWritesNothing) {
  fftw_plan plan = fftw_plan_r2r_1d(4, reals, results, FFTW_REDFT10, 0);
  testing::internal::CaptureStderr();
  fftw_execute_r2r(plan, nullptr, results);
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              HasSubstr("the input is null"));
  EXPECT_THAT(results, Each(0));
  fftw_destroy_plan(plan);
}

TEST_F(HipfftwTest, RankZeroTransposesAndAnEmptyLoopDoesNothing) {
  for (const int rows : {0, 2}) {
    const fftw_iodim loops[] = {{rows, 2, 1}, {2, 1, 2}};
    fftw_plan plan =
        fftw_plan_guru_r2r(0, nullptr, 2, loops, reals, reals, nullptr, 0);
    ASSERT_NE(plan, nullptr);
    fftw_execute(plan);
    fftw_destroy_plan(plan);
  }
  EXPECT_THAT(reals, ElementsAre(1, 3, 2, 4));
}

TEST_F(HipfftwTest, SplitArraysMayLieInTurnAndGoBackwardExchanged) {
  const fftw_iodim dimension = {4, 2, 2};
  // The simulator takes what it pins as a device's.
  double* const pinned = fftw_alloc_real(8);
  for (double* const numbers : {pinned, &pairs[0][0]}) {
    for (const int real : {0, 1}) {
      for (int index = 0; index < 8; ++index) numbers[index] = index == 2;
      double* const parts[] = {numbers + real, numbers + 1 - real};
      fftw_plan plan = fftw_plan_guru_split_dft(
          1, &dimension, 0, nullptr, parts[0], parts[1], parts[0], parts[1], 0);
      fftw_execute(plan);
      fftw_destroy_plan(plan);
      EXPECT_EQ(numbers[3], real == 0 ? -1 : 1);
    }
  }
  fftw_free(pinned);
}

TEST_F(HipfftwTest, OnlyTheElementsOfAHostArrayNeedBeMapped) {
  const ptrdiff_t page = getpagesize();
  auto* const pages =
      static_cast<char*>(mmap(nullptr, 3 * page, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(pages + page, page, PROT_NONE), 0);
  auto* const first = reinterpret_cast<fftw_complex*>(pages + page) - 2;
  auto* const second = reinterpret_cast<fftw_complex*>(pages + 2 * page);
  first[1][0] = 3;
  second[0][1] = 5;
  const fftw_iodim64 row = {2, 1, 1};
  const fftw_iodim64 rows = {2, second - first, second - first};
  fftw_plan plan = fftw_plan_guru64_dft(1, &row, 1, &rows, first, first, -1, 0);
  fftw_execute(plan);
  fftw_destroy_plan(plan);
  EXPECT_THAT((std::array{first[0][0], first[1][0], second[1][1]}),
              ElementsAre(3, -3, 5));
  munmap(pages, 3 * page);
}

TEST_F(HipfftwTest, ACopyOutlivesItsPlan) {
  fftw_plan plan = fftw_plan_r2r_1d(4, reals, results, FFTW_R2HC, 0);
  fftw_plan copy = fftw_copy_plan(plan);
  fftw_destroy_plan(plan);
  fftw_execute(copy);
  fftw_destroy_plan(copy);
  EXPECT_THAT(results, ElementsAre(10, -2, -2, 2));
}

TEST_F(HipfftwTest, AllocatorsKeepToTheirLimits) {
  setenv("HIPFFTW_BYTE_SIZE_LIMIT_PINNED_HOST_ALLOC", "100", /*replace=*/1);
  setenv("HIPFFTW_BYTE_SIZE_LIMIT_PAGEABLE_HOST_ALLOC", "200", /*replace=*/1);
  for (const int count : {12, 25, 26}) {
    float (*const memory)[2] = fftwf_alloc_complex(count);
    EXPECT_EQ(memory == nullptr, count == 26);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(memory) % 64, 0);
    fftwf_free(memory);
  }
  EXPECT_EQ(fftw_alloc_complex(SIZE_MAX / 16 + 2), nullptr);
}

TEST_F(HipfftwTest, WisdomAndThreadsAreHarmless) {
  const std::string file = testing::TempDir() + "wisdom";
  char* const wisdom = fftw_export_wisdom_to_string();
  EXPECT_THAT(
      (std::array{fftw_init_threads(), fftw_import_wisdom_from_string(wisdom),
                  fftw_export_wisdom_to_filename(file.c_str())}),
      Each(1));
  fftw_free(wisdom);
  EXPECT_FALSE(std::filesystem::exists(file));
  fftw_plan plan = fftw_plan_dft_r2c_1d(4, reals, pairs, FFTW_WISDOM_ONLY);
  fftw_cleanup();
  fftw_execute(plan);
  EXPECT_EQ(pairs[0][0], 10);
  fftw_destroy_plan(plan);
}

}  // namespace
