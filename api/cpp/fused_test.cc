// The fused operations through the public API, against sums written out.

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <numbers>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "morpho/bricks.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"
#include "tools/status_matchers.h"

namespace morpho {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pointwise;
using Complex = std::complex<float>;
using Reals = std::vector<float>;
using enum ConvolutionMode;

class FusedTest : public testing::Test {
 protected:
  void SetUp() override { setenv("MORPHO_DEVICE", "sim", /*replace=*/1); }
};

template <typename Input>
Reals Transformed(const Problem& problem, const std::vector<Input>& input,
                  size_t numbers) {
  Reals output(numbers);
  ABSL_EXPECT_OK(
      Plan::Create(problem).value().Execute(input.data(), output.data()));
  return output;
}

// Complex arrays are given and returned as their parts.
Reals Convolved(const ConvolutionProblem& problem, const Reals& signal,
                const Reals& filter) {
  const Convolution convolution = Convolution::Create(problem).value();
  const std::vector<int64_t> shape = convolution.output_shape();
  Reals output(std::accumulate(shape.begin(), shape.end(),
                               problem.domain == Domain::kReal ? 1 : 2,
                               std::multiplies()));
  Reals spectrum(convolution.spectrum_bytes() / sizeof(float));
  Reals work(convolution.work_bytes() / sizeof(float));
  const Execution execution = {.work = work.data(),
                               .work_bytes = convolution.work_bytes()};
  ABSL_EXPECT_OK(
      convolution.PrepareFilter(filter.data(), spectrum.data(), execution));
  ABSL_EXPECT_OK(convolution.Execute(signal.data(), spectrum.data(),
                                     output.data(), execution));
  return output;
}

auto IsNear(const Reals& expected) {
  return Pointwise(FloatNear(2e-4), expected);
}

TEST_F(FusedTest, PadsAndKeepsModesRoundZero) {
  EXPECT_THAT(Transformed({.shape = {4},
                           .input = {.shape = {2}},
                           .output = {.shape = {3}, .first = {-1}}},
                          Reals{1, 0, 2, 0}, 6),
              IsNear({1, 2, 3, 0, 1, -2}));
}

TEST_F(FusedTest, TakesThePowerOfOverlappingFramesOfIntegersInOnePass) {
  const Problem problem = {.shape = {2, 4},
                           .axes = {1},
                           .domain = Domain::kReal,
                           .input = {.strides = {2, 1}, .offset = 1},
                           .output = {.offset = 1},
                           .input_type = InputType::kInt16,
                           .window = {0, 1, 2, 0},
                           .measure = Measure::kPower};
  EXPECT_THAT(
      Transformed(problem, std::vector<int16_t>{9, 9, 1, -2, 3, 1, 9}, 7),
      IsNear({0, 9, 17, 25, 25, 13, 1}));
  EXPECT_THAT(Plan::Create(problem)->Describe(), Not(HasSubstr("pass 2")));
}

TEST_F(FusedTest, PlansThatDifferOnlyInTheirWindowsShareNoWeights) {
  const Plan alive = Plan::Create({.shape = {2}, .window = {1, 1}}).value();
  EXPECT_THAT(
      Transformed({.shape = {2}, .window = {1, 3}}, Reals{1, 0, 1, 0}, 4),
      IsNear({4, 0, -2, 0}));
}

TEST_F(FusedTest, TheInverseOfEachBasisUndoesIt) {
  for (int index = 0; index < 8; ++index) {
    const auto basis = static_cast<Basis>(index);
    Problem problem = {.shape = {5}, .domain = Domain::kReal, .bases = {basis}};
    const Reals signal = {3, 1, 4, 1, 5};
    const Reals modes = Transformed(problem, signal, 5);
    problem.direction = Direction::kInverse;
    problem.scale = 1.0 / (basis == Basis::kDct1   ? 8
                           : basis == Basis::kDst1 ? 12
                                                   : 10);
    EXPECT_THAT(Transformed(problem, modes, 5), IsNear(signal)) << index;
  }
}

TEST_F(FusedTest, EachModeKeepsItsOutputs) {
  const auto result = [](ConvolutionMode mode, bool correlate) {
    return Convolved({.shape = {4},
                      .filter_shape = {2},
                      .mode = mode,
                      .correlate = correlate,
                      .domain = Domain::kReal},
                     {1, 2, 3, 4}, {1, 10});
  };
  EXPECT_THAT(result(kFull, false), IsNear({1, 12, 23, 34, 40}));
  EXPECT_THAT(result(kSame, false), IsNear({1, 12, 23, 34}));
  EXPECT_THAT(result(kValid, false), IsNear({12, 23, 34}));
  EXPECT_THAT(result(kCausal, false), IsNear({1, 12, 23, 34}));
  EXPECT_THAT(result(kCircular, false), IsNear({41, 12, 23, 34}));
  EXPECT_THAT(result(kFull, true), IsNear({10, 21, 32, 43, 4}));
  EXPECT_THAT(result(kCausal, true), IsNear({21, 32, 43, 4}));
  EXPECT_THAT(result(kCircular, true), IsNear({21, 32, 43, 14}));
}

TEST_F(FusedTest, EachChannelHasItsOwnConjugatedFilter) {
  EXPECT_THAT(Convolved({.shape = {2, 2},
                         .axes = {1},
                         .filter_shape = {2, 2},
                         .mode = kValid,
                         .correlate = true,
                         .scale = 2},
                        {1, 0, 2, 0, 3, 0, 0, 1}, {0, 1, 1, 0, 1, 0, 0, 1}),
              IsNear({4, -2, 8, 0}));
}

TEST_F(FusedTest, SolvesPoissonsEquationWithAGivenSpectrum) {
  constexpr int kRows = 6;
  constexpr int kColumns = 8;
  const Convolution solver = Convolution::Create({.shape = {kRows, kColumns},
                                                  .mode = kCircular,
                                                  .domain = Domain::kReal})
                                 .value();
  std::vector<Complex> spectrum;
  Reals source;
  Reals expected;
  for (int row = 0; row < kRows; ++row) {
    const int wave = std::min(row, kRows - row);
    for (int column = 0; column < kColumns; ++column) {
      if (column <= kColumns / 2)
        spectrum.emplace_back(1.0F /
                              std::max(1, wave * wave + column * column));
      source.push_back(std::sin(2 * std::numbers::pi *
                                (1.0 * row / kRows + 2.0 * column / kColumns)));
      expected.push_back(source.back() / 5);
    }
  }
  ASSERT_EQ(solver.spectrum_bytes(), spectrum.size() * sizeof(Complex));
  Reals potential(source.size());
  ABSL_ASSERT_OK(
      solver.Execute(source.data(), spectrum.data(), potential.data()));
  EXPECT_THAT(potential, IsNear(expected));
}

TEST_F(FusedTest, ALongSignalWithAShortFilterTakesOnePass) {
  const Convolution convolution =
      Convolution::Create({.shape = {100'000'000},
                           .filter_shape = {129},
                           .domain = Domain::kReal,
                           .compile_on_first_use = true})
          .value();
  EXPECT_THAT(convolution.output_shape(), ElementsAre(100'000'128));
  EXPECT_THAT(convolution.Describe(), Not(HasSubstr("pass 2")));
  EXPECT_EQ(convolution.work_bytes(), 0);
}

TEST_F(FusedTest, ABadTransformIsRefusedByItsCause) {
  const auto real = Domain::kReal;
  for (const auto& [cause, problem] :
       std::vector<std::pair<std::string, Problem>>{
           {"2 lengths for 1 axes", {.shape = {8}, .input = {.shape = {2, 2}}}},
           {"input shape, axis 0 has length 0",
            {.shape = {8}, .input = {.shape = {0}}}},
           {"has only 5",
            {.shape = {8}, .domain = real, .output = {.shape = {6}}}},
           {"axis 0 is not transformed",
            {.shape = {2, 8}, .axes = {1}, .input = {.shape = {1, 8}}}},
           {"starts at index -8", {.shape = {8}, .output = {.first = {-8}}}},
           {"not periodic",
            {.shape = {8},
             .domain = real,
             .output = {.shape = {2}, .first = {4}}}},
           {"the same part of axis 0",
            {.shape = {8}, .in_place = true, .input = {.shape = {4}}}},
           {"the same type",
            {.shape = {8}, .in_place = true, .measure = Measure::kPower}},
           {"need the real domain", {.shape = {8}, .bases = {Basis::kDct2}}},
           {"8 is not a basis",
            {.shape = {8}, .domain = real, .bases = {static_cast<Basis>(8)}}},
           {"2 bases for 1",
            {.shape = {8},
             .domain = real,
             .bases = {Basis::kDct2, Basis::kDct2}}},
           {"DCT-I needs at least 2",
            {.shape = {1}, .domain = real, .bases = {Basis::kDct1}}},
           {"cannot have callbacks",
            {.shape = {8},
             .domain = real,
             .load_callback = "return 0;",
             .bases = {Basis::kDct2}}},
           {"cannot have a callback",
            {.shape = {8},
             .load_callback = "return {};",
             .input_type = InputType::kInt8}},
           {"2 weights for the 8", {.shape = {8}, .window = {1, 2}}},
           {"not finite", {.shape = {1}, .window = {1e39}}},
           {"which is not transformed",
            {.shape = {8, 1}, .axes = {0}, .window = {1}}},
           {"this one is real",
            {.shape = {8},
             .domain = real,
             .direction = Direction::kInverse,
             .measure = Measure::kPower}}}) {
    MORPHO_EXPECT_ERROR(Plan::Create(problem), cause);
  }
  MORPHO_EXPECT_ERROR(
      FieldPlan::Create({.shape = {8}, .measure = Measure::kPower}, {}),
      "Fourier transforms only");
}

TEST_F(FusedTest, ABadConvolutionIsRefusedByItsCause) {
  constexpr int64_t kHuge = int64_t{1} << 40;
  for (const auto& [cause, problem] :
       std::vector<std::pair<std::string, ConvolutionProblem>>{
           {"filter shape has 2 entries",
            {.shape = {8}, .filter_shape = {2, 2}}},
           {"filter shape, axis 0 has length 0",
            {.shape = {8}, .filter_shape = {0}}},
           {"axis 0 is not convolved",
            {.shape = {3, 8}, .axes = {1}, .filter_shape = {2, 2}}},
           {"filter is longer than the period",
            {.shape = {8}, .filter_shape = {9}, .mode = kCircular}},
           {"only a circular", {.shape = {8}, .period = {16}}},
           {"along every axis",
            {.shape = {3, 8}, .filter_shape = {4, 2}, .mode = kValid}},
           {"5 is not a mode",
            {.shape = {8}, .mode = static_cast<ConvolutionMode>(5)}},
           {"the same part of axis 0", {.shape = {8}, .in_place = true}},
           {"overflows", {.shape = {8}, .filter_strides = {kHuge << 22}}},
           {"lengths go from 1 to 2^40", {.shape = {kHuge}}}}) {
    MORPHO_EXPECT_ERROR(Convolution::Create(problem), cause);
  }
}

TEST_F(FusedTest, ABadSpectrumIsRefusedWithNothingWritten) {
  const Convolution convolution =
      Convolution::Create({.shape = {8}, .mode = kCircular}).value();
  Reals input(16);
  Reals output(32, 7);
  MORPHO_EXPECT_ERROR(convolution.Execute(input.data(), nullptr, output.data()),
                      "spectrum is null");
  MORPHO_EXPECT_ERROR(
      convolution.Execute(input.data(), &input[1], output.data()),
      "spectrum is not aligned");
  MORPHO_EXPECT_ERROR(
      convolution.Execute(input.data(), &output[14], output.data()),
      "overlaps the spectrum");
  MORPHO_EXPECT_ERROR(convolution.PrepareFilter(nullptr, output.data()),
                      "filter is null");
  MORPHO_EXPECT_ERROR(
      convolution.Execute(input.data(), input.data(), output.data(),
                          {.load = {.function = input.data()}}),
      "callback");
  EXPECT_EQ(output, Reals(32, 7));
}

}  // namespace
}  // namespace morpho
