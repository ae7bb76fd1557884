#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "morpho/fft.h"
#include "tools/status_matchers.h"

namespace morpho {
namespace {

using ::testing::Each;

// The numbers that a callback moves, and how often it was called for each
// element.
struct Side {
  std::vector<float> numbers;
  std::vector<int> calls;
};

template <int kWidth>
std::array<float, kWidth> LoadNarrow(const int16_t* data, size_t offset,
                                     Side* side, void*) {
  ++side->calls.at(offset);
  std::array<float, kWidth> element;
  std::copy_n(data + kWidth * offset, kWidth, element.begin());
  return element;
}

template <int kWidth>
void StoreAside(void*, size_t offset, std::array<float, kWidth> element,
                Side* side, void*) {
  ++side->calls.at(offset);
  std::ranges::copy(element, &side->numbers[kWidth * offset]);
}

template <typename Function>
void* Pointer(Function* function) {
  return reinterpret_cast<void*>(function);
}

class CallbacksTest : public testing::Test {
 protected:
  void SetUp() override { setenv("MORPHO_DEVICE", "sim", /*replace=*/1); }
};

void ExpectOnceEach(const Problem& problem) {
  SCOPED_TRACE(testing::PrintToString(problem.shape));
  const bool real = problem.domain == Domain::kReal;
  const bool from_real = real && problem.direction == Direction::kForward;
  const bool to_real =
      (real && !from_real) || problem.measure != Measure::kNone;
  const auto side_of = [&](const Layout& layout, bool reals, bool halved) {
    std::vector<int64_t> shape = problem.shape;
    if (halved) shape.back() = shape.back() / 2 + 1;
    int64_t count = 1;
    for (const int64_t length : layout.shape.empty() ? shape : layout.shape)
      count *= length;
    return Side{std::vector<float>(reals ? count : 2 * count),
                std::vector<int>(count)};
  };
  Side input = side_of(problem.input, from_real, real && !from_real);
  Side output = side_of(problem.output, to_real, from_real);
  std::vector<int16_t> narrow(input.numbers.size());
  for (size_t index = 0; index < narrow.size(); ++index) {
    input.numbers[index] = narrow[index] =
        static_cast<int16_t>(index * index % 1009 - 504);
  }
  const Plan plan = Plan::Create(problem).value();
  std::vector<float> expected(output.numbers.size());
  std::vector<float> scratch(output.numbers.size());
  ABSL_ASSERT_OK(plan.Execute(input.numbers.data(), expected.data()));
  ABSL_ASSERT_OK(plan.Execute(
      narrow.data(), scratch.data(),
      {.load = {from_real ? Pointer(LoadNarrow<1>) : Pointer(LoadNarrow<2>),
                &input},
       .store = {to_real ? Pointer(StoreAside<1>) : Pointer(StoreAside<2>),
                 &output}}));
  EXPECT_TRUE(std::ranges::count(input.calls, 1) == std::ssize(input.calls));
  EXPECT_TRUE(std::ranges::count(output.calls, 1) == std::ssize(output.calls));
  double wrong = 0;
  double all = 0;
  for (size_t index = 0; index < expected.size(); ++index) {
    wrong += std::pow(output.numbers[index] - expected[index], 2);
    all += std::pow(expected[index], 2);
  }
  EXPECT_LT(std::sqrt(wrong / all), 5e-7);
}

TEST_F(CallbacksTest, FunctionsSeeEachElementOnce) {
  const std::vector<std::vector<int64_t>> shapes = {
      {3, 1},     {3, 2},         {70, 12},   {3, 14},     {3, 127},
      {3, 1001},  {3, 2048},      {2, 2039},  {2, 65536},  {2, 2 * 19683},
      {2, 48000}, {2, 2 * 10007}, {2, 10007}, {2, 30, 40}, {2, 200, 315}};
  for (const std::vector<int64_t>& shape : shapes) {
    const std::vector<int> axes =
        shape.size() == 2 ? std::vector{1} : std::vector{1, 2};
    ExpectOnceEach({.shape = shape, .axes = axes});
    ExpectOnceEach({.shape = shape, .axes = axes, .domain = Domain::kReal});
    ExpectOnceEach({.shape = shape,
                    .axes = axes,
                    .domain = Domain::kReal,
                    .direction = Direction::kInverse});
  }
}

TEST_F(CallbacksTest, FunctionsSeeOnlyWhatIsStoredOfAPaddedTransform) {
  for (const int64_t length : {12, 127, 1001, 2048, 65536, 10007}) {
    for (const Domain domain : {Domain::kComplex, Domain::kReal}) {
      Problem problem = {.shape = {6, length},
                         .domain = domain,
                         .direction = Direction::kInverse,
                         .input = {.shape = {4, length / 3}, .first = {-2, 0}},
                         .output = {.shape = {3, length / 4}, .first = {0, 1}}};
      ExpectOnceEach(problem);
      problem.direction = Direction::kForward;
      problem.window = {1, 2, 3, 4};
      problem.window_axis = 0;
      problem.measure = Measure::kMagnitude;
      ExpectOnceEach(problem);
    }
  }
}

TEST_F(CallbacksTest, WhatCannotWorkIsRefused) {
  std::vector<float> data(32, 7);
  MORPHO_EXPECT_ERROR(Plan::Create({.shape = {8}, .input = {.planar = true}})
                          ->Execute(data.data(), &data[16],
                                    {.input_imaginary = &data[8],
                                     .load = {Pointer(LoadNarrow<2>)}}),
                      "it is planar");
  EXPECT_THAT(data, Each(7));
  MORPHO_EXPECT_ERROR(
      Plan::Create(
          {.shape = {8}, .output = {.planar = true}, .store_callback = ";"}),
      "cannot be planar");
  MORPHO_EXPECT_ERROR(Plan::Create({.shape = {8}, .store_callback = ";"}),
                      "the simulator has no compiler");
}

TEST_F(CallbacksTest, MemoryThatHoldsIntermediateResultsIsNotShared) {
  constexpr int kLength = 1 << 16;
  std::vector<float> both(2 * kLength, 1);
  Side side = {std::vector<float>(2 * kLength), std::vector<int>(kLength)};
  const Execution storing = {.store = {Pointer(StoreAside<2>), &side}};
  const Plan two_passes = Plan::Create({.shape = {kLength}}).value();
  for (const Execution& execution :
       {storing, Execution{.load = {Pointer(LoadNarrow<2>), &side}}})
    MORPHO_EXPECT_ERROR(two_passes.Execute(both.data(), both.data(), execution),
                        "the output overlaps the input");
  MORPHO_EXPECT_ERROR(two_passes.Execute(&both[2], both.data(), storing),
                      "overlaps");
  EXPECT_THAT(both, Each(1));
  // In one pass only the callback touches the output.
  ABSL_EXPECT_OK(
      Plan::Create({.shape = {8}})->Execute(both.data(), both.data(), storing));
  EXPECT_EQ(side.numbers[0], 8);
}

}  // namespace
}  // namespace morpho
