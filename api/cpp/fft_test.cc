#include "morpho/fft.h"

#include <malloc.h>

#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <numbers>
#include <thread>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "morpho/convolution.h"
#include "tools/status_matchers.h"

namespace morpho {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;
using Complex = std::complex<float>;

class PlanTest : public testing::Test {
 protected:
  void SetUp() override { setenv("MORPHO_DEVICE", "sim", /*replace=*/1); }

  std::vector<Complex> input = std::vector<Complex>(1 << 16);
  std::vector<Complex> output = std::vector<Complex>(1 << 16, 7);
};

TEST_F(PlanTest, AppliesDirectionScaleAndOffsets) {
  input[2 + 1] = 1;
  const Plan plan = Plan::Create({.shape = {12},
                                  .direction = Direction::kInverse,
                                  .scale = 2,
                                  .input = {.offset = 2},
                                  .output = {.strides = {-1}, .offset = 12}})
                        .value();
  ABSL_ASSERT_OK(plan.Execute(input.data(), output.data()));
  for (int index = 0; index < 12; ++index) {
    EXPECT_LT(std::abs(output[12 - index] -
                       std::polar(2.0F, std::numbers::pi_v<float> * index / 6)),
              2e-6);
  }
  EXPECT_EQ(output[0], Complex(7));
  EXPECT_EQ(output[13], Complex(7));
}

TEST_F(PlanTest, TakesRealsToPlanes) {
  const std::vector<double> signal = {1, 2, 3, 4};
  std::vector<double> real(3);
  std::vector<double> imaginary(3);
  const Plan plan = Plan::Create({.shape = {4},
                                  .precision = Precision::kF64,
                                  .domain = Domain::kReal,
                                  .output = {.planar = true}})
                        .value();
  ABSL_ASSERT_OK(plan.Execute(signal.data(), real.data(),
                              {.output_imaginary = imaginary.data()}));
  EXPECT_THAT(real, testing::ElementsAre(10, -2, -2));
  EXPECT_THAT(imaginary, testing::ElementsAre(0, 2, 0));
  MORPHO_EXPECT_ERROR(plan.Execute(signal.data(), real.data()),
                      "imaginary output is null");
}

TEST_F(PlanTest, UsesTheCallersWorkBufferOrItsOwn) {
  const Plan plan =
      Plan::Create({.shape = {1 << 16}, .in_place = true}).value();
  ASSERT_GT(plan.work_bytes(), 0);
  EXPECT_THAT(plan.Describe(), HasSubstr("temporary"));
  std::vector<std::byte> work(plan.work_bytes());
  input[0] = 1;
  MORPHO_EXPECT_ERROR(plan.Execute(input.data(), input.data(),
                                   {.work = work.data(), .work_bytes = 8}),
                      "the work buffer has 8 bytes");
  ABSL_ASSERT_OK(
      plan.Execute(input.data(), input.data(),
                   {.work = work.data(), .work_bytes = work.size()}));
  EXPECT_THAT(input, Each(Complex(1)));
  ABSL_ASSERT_OK(plan.Execute(input.data(), input.data()));
  EXPECT_EQ(input[0], Complex(1 << 16));
}

TEST_F(PlanTest, StaysWithinALimitOnWorkMemoryOrSaysWhatItNeeds) {
  Problem problem = {.shape = {4, 1 << 14},
                     .axes = {1},
                     .precision = Precision::kF64,
                     .in_place = true};
  const Plan unlimited = Plan::Create(problem).value();
  problem.work_limit = unlimited.work_bytes() / 2;
  const Plan plan = Plan::Create(problem).value();
  EXPECT_LT(plan.work_bytes(), unlimited.work_bytes());
  std::vector<std::complex<double>> data(4 << 14);
  for (int item = 0; item < 4; ++item) data[item << 14] = 2;
  ABSL_ASSERT_OK(plan.Execute(data.data(), data.data()));
  EXPECT_THAT(data, Each(std::complex<double>(2)));
  problem.work_limit = 0;
  MORPHO_EXPECT_ERROR(
      Plan::Create(problem),
      "at least 262144 bytes of work memory, but the limit is 0");
  problem.work_limit = SIZE_MAX;
  EXPECT_EQ(Plan::Create(problem).value().work_bytes(), unlimited.work_bytes());
}

TEST_F(PlanTest, RefusesBadArgumentsAndWritesNothing) {
  const Plan plan = Plan::Create({.shape = {64}}).value();
  MORPHO_EXPECT_ERROR(plan.Execute(nullptr, output.data()),
                      "the input is null");
  MORPHO_EXPECT_ERROR(plan.Execute(output.data() + 1, output.data()),
                      "the output overlaps the input");
  MORPHO_EXPECT_ERROR(
      plan.Execute(input.data(), reinterpret_cast<char*>(output.data()) + 1),
      "not aligned to 4");
  MORPHO_EXPECT_ERROR(Plan::Create({.shape = {64}, .in_place = true})
                          ->Execute(input.data(), output.data()),
                      "the plan is in place");
  EXPECT_THAT(output, Each(Complex(7)));
}

TEST_F(PlanTest, RefusesBadProblemsAndDevices) {
  MORPHO_EXPECT_ERROR(Plan::Create({.shape = {8}, .scale = NAN}), "scale");
  MORPHO_EXPECT_ERROR(
      Plan::Create({.shape = {8}, .precision = static_cast<Precision>(9)}),
      "9 is not a precision");
  setenv("MORPHO_DEVICE", "sim:gfx1", /*replace=*/1);
  MORPHO_EXPECT_ERROR(Plan::Create({.shape = {8}}), "unknown target 'gfx1'");
  setenv("MORPHO_DEVICE", "abacus", /*replace=*/1);
  MORPHO_EXPECT_ERROR(Plan::Create({.shape = {8}}), "unknown device 'abacus'");
}

TEST_F(PlanTest, EqualProblemsShareOnePlan) {
  {
    const Plan forward = Plan::Create({.shape = {6, 64}, .axes = {1}}).value();
    const Plan inverse = Plan::Create({.shape = {2, 3, 64},
                                       .axes = {2},
                                       .direction = Direction::kInverse,
                                       .scale = 2})
                             .value();
    const Plan other = Plan::Create({.shape = {6, 64}, .axes = {0}}).value();
    EXPECT_EQ(CountPlans().total, 3);
    EXPECT_EQ(CountPlans().unique, 2);
    input[0] = 1;
    ABSL_ASSERT_OK(inverse.Execute(input.data(), output.data()));
    EXPECT_EQ(output[5], Complex(2));
    ABSL_ASSERT_OK(forward.Execute(input.data(), output.data()));
    EXPECT_EQ(output[5], Complex(1));
  }
  EXPECT_EQ(CountPlans().total + CountPlans().unique, 0);
}

TEST_F(PlanTest, AResultDoesNotDependOnOtherPlans) {
  for (int index = 0; index < std::ssize(input); ++index)
    input[index] = std::polar(1.0F, static_cast<float>(index));
  const auto transformed = [&] {
    ABSL_EXPECT_OK(Plan::Create({.shape = {32, 64}, .domain = Domain::kReal})
                       ->Execute(input.data(), output.data()));
    return output;
  };
  const std::vector<Complex> alone = transformed();
  const Plan complex = Plan::Create({.shape = {32, 32}}).value();
  const Plan inverse = Plan::Create({.shape = {32, 64},
                                     .domain = Domain::kReal,
                                     .direction = Direction::kInverse})
                           .value();
  EXPECT_TRUE(transformed() == alone);
}

TEST_F(PlanTest, ThousandsOfPlansLiveAtOnceAndLeaveNothingBehind) {
  const auto churn = [&](int first) {
    std::vector<Plan> plans;
    for (int index = first; index < first + 2000; ++index) {
      EXPECT_FALSE(
          Plan::Create(
              {.shape = {index, 2}, .axes = {1}, .store_callback = ";"})
              .ok());
      plans.push_back(Plan::Create({.shape = {1 + index / 100, 1 + index % 100},
                                    .axes = {1}})
                          .value());
      if (index % 50 == 0)
        ABSL_EXPECT_OK(plans.back().Execute(input.data(), output.data()));
    }
    EXPECT_EQ(CountPlans().total, 2000);
  };
  churn(1);
  const size_t level = mallinfo().uordblks;
  churn(2001);
  EXPECT_EQ(CountPlans().unique, 0);
  // The slots of dead plans wait for the next sweep.
  EXPECT_LT(mallinfo().uordblks, level + (4 << 20));
}

TEST_F(PlanTest, ThreadsPlanAndRunAtOnce) {
  input[0] = 1;
  const Plan common = Plan::Create({.shape = {201}}).value();
  std::vector<std::jthread> threads;
  while (threads.size() < 16) {
    threads.emplace_back([&, first = std::ssize(threads) / 2 * 25] {
      std::vector<Complex> own(201);
      for (int turn = 0; turn < 200; ++turn) {
        const Plan plan =
            Plan::Create({.shape = {1 + (first + turn) % 200}}).value();
        for (const Plan& each : {plan, common}) {
          own[0] = 0;
          ABSL_EXPECT_OK(each.Execute(input.data(), own.data()));
          EXPECT_LT(std::abs(own[0] - 1.0F), 1e-5);
        }
      }
    });
  }
  threads.clear();
  EXPECT_EQ(CountPlans().unique, 1);
}

TEST_F(PlanTest, AFactorThatThePrecisionCannotHoldIsRefused) {
  for (const double scale : {1e-50, -1e-42})
    MORPHO_EXPECT_ERROR(Plan::Create({.shape = {4}, .scale = scale}),
                        "too small");
  MORPHO_EXPECT_ERROR(Plan::Create({.shape = {2}, .window = {1e-50, 0}}),
                      "too small");
  MORPHO_EXPECT_ERROR(Convolution::Create({.shape = {1000}, .scale = 2e-38}),
                      "too small");
  for (const double scale : {0.0, 0x1p-140, 2e-38})
    ABSL_EXPECT_OK(Plan::Create({.shape = {4}, .scale = scale}));
  ABSL_EXPECT_OK(Plan::Create(
      {.shape = {4}, .precision = Precision::kF64, .scale = 1e-50}));
  ABSL_EXPECT_OK(Plan::Create({.shape = {2}, .window = {1e-50, 1}}));
}

TEST_F(PlanTest, AnEmptyBatchHasAnEmptyResult) {
  for (const Problem& problem :
       {Problem{.shape = {0, 9}, .axes = {1}},
        {.shape = {9, 0},
         .axes = {-2},
         .domain = Domain::kReal,
         .output = {.strides = {0, 1}, .shape = {3, 0}}}}) {
    const Plan plan = Plan::Create(problem).value();
    EXPECT_EQ(plan.work_bytes(), 0);
    EXPECT_THAT(plan.Describe(), HasSubstr("empty"));
    ABSL_EXPECT_OK(plan.Execute(nullptr, nullptr));
    ABSL_EXPECT_OK(plan.Execute(input.data(), output.data()));
  }
  EXPECT_THAT(output, Each(Complex(7)));
  MORPHO_EXPECT_ERROR(Plan::Create({.shape = {0, 9}}), "axis 0 has length 0");
  MORPHO_EXPECT_ERROR(Plan::Create({.shape = {0, -9}, .axes = {1}}),
                      "axis 1 has length -9");

  const auto convolve = [](int64_t signals, int64_t filters) {
    return Convolution::Create(
        {.shape = {signals, 9}, .axes = {1}, .filter_shape = {filters, 3}});
  };
  for (const auto& [signals, filters] : {std::pair(0, 1), {0, 0}, {1, 0}}) {
    const Convolution empty = convolve(signals, filters).value();
    EXPECT_THAT(empty.output_shape(), testing::ElementsAre(0, 11));
    EXPECT_EQ(empty.spectrum_bytes() > 0, filters > 0);
    ABSL_EXPECT_OK(empty.PrepareFilter(input.data(), output.data()));
    ABSL_EXPECT_OK(empty.Execute(nullptr, nullptr, nullptr));
  }
  MORPHO_EXPECT_ERROR(convolve(0, 2), "axis 0 is not convolved");
  MORPHO_EXPECT_ERROR(convolve(2, 0), "axis 0 is not convolved");
}

TEST_F(PlanTest, OneSignalMeetsManyFilters) {
  const Convolution bank = Convolution::Create({.shape = {1, 3},
                                                .axes = {1},
                                                .filter_shape = {2, 1},
                                                .mode = ConvolutionMode::kSame})
                               .value();
  const std::vector<Complex> signal = {1, 2, 3};
  const std::vector<Complex> filters = {1, -2};
  ABSL_ASSERT_OK(bank.PrepareFilter(filters.data(), input.data()));
  ABSL_ASSERT_OK(bank.Execute(signal.data(), input.data(), output.data()));
  for (int index = 0; index < 6; ++index)
    EXPECT_LT(std::abs(output[index] - signal[index % 3] * filters[index / 3]),
              2e-6);
  MORPHO_EXPECT_ERROR(Convolution::Create({.shape = {1, 3},
                                           .axes = {1},
                                           .filter_shape = {2, 1},
                                           .in_place = true}),
                      "no room");
}

}  // namespace
}  // namespace morpho
