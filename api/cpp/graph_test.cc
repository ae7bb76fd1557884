#include "morpho/graph.h"

#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"

namespace morpho {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;

const ArrayLayout kDoubles = {Storage::kF64, Domain::kReal};

TEST(Graph, DifferentiatesByItsSpectrumInOnePass) {
  constexpr int kLength = 48;
  Graph graph;
  const Expression x = graph.Input({kLength}, kDoubles);
  const Expression k = graph.Frequencies(kLength);
  graph.Output(
      Real(Ifft(Fft(x) * k * std::complex<double>(0, 1))) * graph.Scalar(),
      kDoubles);
  const GraphPlan plan = GraphPlan::Create(graph).value();
  EXPECT_EQ(plan.passes(), 1);
  EXPECT_EQ(plan.work_bytes(), 0);
  EXPECT_THAT(plan.Describe(), HasSubstr("backward real transform, 48"));

  std::vector<double> sine(kLength);
  std::vector<double> expected(kLength);
  for (int index = 0; index < kLength; ++index) {
    const double angle = 3 * 2 * std::numbers::pi * index / kLength;
    sine[index] = std::sin(angle);
    expected[index] = 1.5 * std::cos(angle);
  }
  std::vector<double> result(kLength);
  ASSERT_EQ(plan.Execute({sine.data()}, {result.data()}, {0.5}),
            absl::OkStatus());
  EXPECT_THAT(result, Pointwise(DoubleNear(1e-13), expected));
}

TEST(Graph, HasViewsSumsAndOtherBases) {
  Graph graph;
  const Expression x = graph.Table({4}, {1, 2, 3, 4});
  const Expression frames =
      x.Sliced(0, -1, 6, 1, Boundary::kReflect).Framed(0, 2, 2);
  const Transform cosine = {
      .domain = Domain::kReal, .bases = {Basis::kDct2}, .keep = {1}};
  graph.Output(
      Expression::Concatenated(
          {frames.Summed({1}), frames.Arranged({1, 0})[1],
           frames.OverlapAdded(1, 1), x.Banded(0, 1, {0, 1, -2, 0}),
           x.Transformed(cosine),
           Irfft(Rfft(x)).Convolved(graph.Indices(2), ConvolutionMode::kValid),
           Expression::Stacked({x.Summed({0}), 7})},
          0),
      kDoubles);
  std::vector<double> result(17);
  ASSERT_EQ(GraphPlan::Create(graph).value().Execute({}, {result.data()}),
            absl::OkStatus());
  EXPECT_THAT(result,
              Pointwise(DoubleNear(1e-13), {3, 5, 7, 1, 3, 3, 2, 3, 7, 3, -4,
                                            20, 1, 2, 3, 10, 7}));
}

TEST(Graph, ComputesWithIntegersExactly) {
  const ArrayLayout wide = {Storage::kInt64, Domain::kReal};
  Graph graph;
  const Expression times = graph.Input({3}, wide);
  const Expression elapsed = times - times[0];
  graph.Output((elapsed << 40) | (graph.WholeIndices(3) & 1), wide);
  graph.Output(elapsed % 2 > 0, {Storage::kBool, Domain::kReal});
  graph.Output((elapsed / -2).As(Storage::kInt32),
               {Storage::kInt32, Domain::kReal});
  constexpr int64_t kStart = int64_t{1} << 62;
  const int64_t input[] = {kStart, kStart + 2, kStart + 3};
  std::vector<int64_t> bits(3);
  bool odd[3] = {};
  std::vector<int32_t> halves(3);
  ASSERT_EQ(GraphPlan::Create(graph).value().Execute(
                {input}, {bits.data(), odd, halves.data()}),
            absl::OkStatus());
  EXPECT_THAT(bits, ElementsAre(0, (int64_t{2} << 40) + 1, int64_t{3} << 40));
  EXPECT_THAT(odd, ElementsAre(false, false, true));
  EXPECT_THAT(halves, ElementsAre(0, -1, -1));
}

TEST(Graph, WorksOutAPhaseInF64AndTransformsInF32) {
  Graph graph;
  const Expression phase = graph.Input({1}, kDoubles);
  const Expression turn = Exp(phase * std::complex<double>(0, 1));
  graph.Output(
      Fft(graph.Input({2}).As(Storage::kF32) * turn.As(Storage::kF32)));
  const GraphPlan plan = GraphPlan::Create(graph).value();
  const double angle = 5e6 + 0.1;
  const std::complex<float> input[] = {1, 1e-9F};
  std::complex<float> output[2];
  ASSERT_EQ(plan.Execute({&angle, input}, {output}), absl::OkStatus());
  EXPECT_EQ(output[0], std::complex<float>(std::polar(1.0, angle)));
}

// The first input was made while the graph was still in f32.
TEST(Graph, IsInF64IfAnyArrayIsAndRoundsWhatItStoresAsIntegers) {
  Graph graph;
  const Expression x = graph.Input({2}, {Storage::kInt16, Domain::kReal});
  graph.Output(x * 1.3, {Storage::kInt16, Domain::kReal});
  graph.Output(x / 3, kDoubles);
  const int16_t input[] = {2, 30000};
  std::vector<int16_t> rounded(2);
  std::vector<double> thirds(2);
  ASSERT_EQ(GraphPlan::Create(graph).value().Execute(
                {input}, {rounded.data(), thirds.data()}),
            absl::OkStatus());
  EXPECT_THAT(rounded, ElementsAre(3, 32767));
  EXPECT_THAT(thirds, ElementsAre(2.0 / 3, 10000));
}

// The output has gaps, and is aligned only as its numbers are.
TEST(Graph, WritesOnlyItsOutputsAndItsWorkBuffer) {
  constexpr int64_t kRows = 300;
  constexpr int64_t kColumns = 70;
  constexpr float kGuard = -77;
  Graph graph;
  const Expression ones = graph.Input({kRows, kColumns}, {.strides = {0, 0}});
  graph.Output(Fft(ones * 2) / (kRows * kColumns),
               {.strides = {-2 * kColumns, 2}});
  const GraphPlan plan = GraphPlan::Create(graph).value();
  ASSERT_GT(plan.work_bytes(), 0);
  const std::complex<float> one = 1;
  std::vector<float> output(4 * kRows * kColumns + 1, kGuard);
  std::vector<float> work(plan.work_bytes() / sizeof(float) + 2, kGuard);
  const size_t origin = 1 + 4 * (kRows - 1) * kColumns;
  ASSERT_EQ(
      plan.Execute({&one}, {&output[origin]}, {},
                   {.work = work.data(), .work_bytes = plan.work_bytes()}),
      absl::OkStatus());
  for (size_t index = 0; index < output.size(); ++index)
    ASSERT_NEAR(output[index],
                index == origin       ? 2
                : (index + 3) % 4 < 2 ? 0
                                      : kGuard,
                1e-6)
        << index;
  EXPECT_THAT(std::vector(work.end() - 2, work.end()), Each(kGuard));
}

// Memory would first have to read a sector that is written in part.
TEST(Graph, WritesThePaddingOfItsTemporariesAsRowsAndAsColumns) {
  constexpr float kGuard = -77;
  const std::vector<std::complex<float>> ones(2 * 150 * 129, 1);
  std::vector<std::complex<float>> output(ones.size());
  for (const int axis : {1, 2}) {
    Graph graph;
    const Expression x =
        graph.Input({2, 150, 129}).Transformed({.axes = {axis}});
    graph.Output((x * 2).Transformed({.axes = {3 - axis}}));
    const GraphPlan plan = GraphPlan::Create(graph).value();
    ASSERT_EQ(plan.work_bytes(), 2 * 150 * 132 * sizeof(ones[0]));
    std::vector<float> work(plan.work_bytes() / sizeof(float), kGuard);
    ASSERT_EQ(
        plan.Execute({ones.data()}, {output.data()}, {},
                     {.work = work.data(), .work_bytes = plan.work_bytes()}),
        absl::OkStatus());
    EXPECT_NEAR(output[0].real(), 2 * 150 * 129, 0.1);
    EXPECT_THAT(work, Each(testing::Ne(kGuard))) << axis;
  }
}

TEST(Graph, KeepsWithinALimitOnWorkMemory) {
  Graph graph;
  const Expression x = graph.Input({64, 1 << 16}, {.domain = Domain::kReal});
  graph.Output(Abs((x * 2).Transformed({.axes = {1}, .domain = Domain::kReal})),
               {.domain = Domain::kReal});
  const size_t usual = GraphPlan::Create(graph).value().work_bytes();
  const size_t least =
      GraphPlan::Create(graph, Strategy::kMinBuffer).value().work_bytes();
  ASSERT_LT(least, usual / 4);
  EXPECT_LE(GraphPlan::Create(graph, Strategy::kBalance, usual / 4)
                .value()
                .work_bytes(),
            usual / 4);
  EXPECT_THAT(
      GraphPlan::Create(graph, Strategy::kBalance, 1000).status().message(),
      HasSubstr("bytes of work memory, but the limit is 1000"));
}

TEST(Graph, Reshapes) {
  Graph graph;
  graph.Output(
      graph.Indices(6).Reshaped({2, -1}).Arranged({1, 0}).Reshaped({6}),
      kDoubles);
  std::vector<double> result(6);
  ASSERT_EQ(GraphPlan::Create(graph).value().Execute({}, {result.data()}),
            absl::OkStatus());
  EXPECT_THAT(result, ElementsAre(0, 3, 1, 4, 2, 5));
}

TEST(Graph, ReducesAndContracts) {
  using enum Reduction;
  Graph graph;
  const Expression x = graph.Table({2, 3}, {4, 7, 7, 1, -2, 4});
  std::vector<Expression> parts;
  for (const Reduction each :
       {kMaximum, kMinimum, kIndexOfMaximum, kIndexOfMinimum, kVariance})
    parts.push_back(x.Reduced(each, {1}));
  parts.push_back(x.Reduced(kStandardDeviation, {1}, false, 1));
  parts.push_back(Expression::Contracted("ij,j", {x, graph.Indices(3)}));
  graph.Output(Expression::Concatenated(parts, 0), kDoubles);
  std::vector<double> result(14);
  ASSERT_EQ(GraphPlan::Create(graph).value().Execute({}, {result.data()}),
            absl::OkStatus());
  EXPECT_THAT(result,
              Pointwise(DoubleNear(1e-13),
                        std::vector<double>{7, 4, 4, -2, 1, 2, 0, 1, 2, 6,
                                            std::sqrt(3.0), 3, 21, 6}));
}

TEST(Graph, GathersScattersAndReportsAnIndexOutOfRange) {
  Graph graph;
  const Expression x = graph.Input({3}, kDoubles);
  const Expression at = graph.Input({4}, {Storage::kInt32, Domain::kReal});
  const Expression values = graph.Indices(4);
  graph.Output(Expression::Concatenated(
                   {x.Gathered({0}, {at}), x.Scattered({0}, {at}, values, true),
                    x.Scattered({0}, {at}, values, false)},
                   0),
               kDoubles);
  const GraphPlan plan = GraphPlan::Create(graph).value();
  const double input[] = {10, 20, 30};
  int32_t indices[] = {0, -1, 2, 3};
  std::vector<double> result(10);
  const absl::Status status = plan.Execute({input, indices}, {result.data()});
  EXPECT_EQ(status, absl::OutOfRangeError(
                        "an index is out of range for an axis of 3 elements"));
  EXPECT_THAT(result,
              ElementsAre(10, 30, 30, testing::IsNan(), 10, 20, 33, 0, 20, 2));
  indices[3] = 0;
  ASSERT_EQ(plan.Execute({input, indices}, {result.data()}), absl::OkStatus());
  EXPECT_THAT(result, ElementsAre(10, 30, 30, 10, 13, 20, 33, 3, 20, 2));
}

TEST(Graph, HasGradients) {
  Graph graph;
  const Expression x = graph.Input({4}, kDoubles);
  graph.Output(Norm(Fft(x)).Summed({0}) + x.Reduced(Reduction::kMaximum, {0}),
               kDoubles);
  graph.Output(x.Reduced(Reduction::kIndexOfMaximum, {0}),
               {Storage::kInt64, Domain::kReal});
  const GraphPlan plan = GraphPlan::Create(graph).value();
  const double input[] = {1, 3, 3, -2};
  const double weight = 0.5;
  std::vector<double> gradient(4);
  ASSERT_EQ(
      plan.Gradient({0}).value().Execute({input, &weight}, {gradient.data()}),
      absl::OkStatus());
  EXPECT_THAT(gradient, Pointwise(DoubleNear(1e-13),
                                  std::vector<double>{4, 12.5, 12, -8}));
  EXPECT_THAT(plan.Gradient({1}).status().message(), HasSubstr("no input 1"));
}

TEST(Graph, AnErrorNamesItsOperationAndReachesThePlan) {
  Graph graph;
  const Expression x = graph.Input({3, 4});
  const Expression wrong = x * graph.Input({5});
  EXPECT_THAT(wrong.status().message(),
              HasSubstr("multiply: the shapes (3, 4) and (5)"));
  graph.Output(Fft(wrong) + 1);
  EXPECT_EQ(GraphPlan::Create(graph).status(), wrong.status());

  EXPECT_THAT((x + Graph().Scalar()).status().message(),
              HasSubstr("different graphs"));
  EXPECT_THAT(x.Transformed({.axes = {0}, .keep = {4}}).status().message(),
              HasSubstr("transform: the output has 4"));
  EXPECT_THAT(x.Transformed({.lengths = {4}}).status().message(),
              HasSubstr("1 numbers for 2 axes"));
  EXPECT_THAT(x.Sliced(1, 2, 3).status().message(),
              HasSubstr("slice: the indices 2 to 4"));
  EXPECT_THAT(x.Arranged({1}).status().message(),
              HasSubstr("axis 0 has 3 elements"));
  EXPECT_THAT(graph.Input({-1}).status().message(),
              HasSubstr("no negative extent"));
  EXPECT_THAT(GraphPlan::Create(Graph()).status().message(),
              HasSubstr("no output"));
  Graph other;
  other.Output(other.Input({2, 2}), {.strides = {1, 1}});
  EXPECT_THAT(other.status().message(), HasSubstr("lets elements overlap"));
}

TEST(Graph, RefusesBadArgumentsBeforeItWrites) {
  Graph graph;
  const Expression x = graph.Input({2}, kDoubles);
  // A sum so long waits in the work buffer.
  graph.Output(x / (graph.Indices(1 << 21) < 4).Summed({0}), kDoubles);
  const GraphPlan plan = GraphPlan::Create(graph).value();
  std::vector<double> data = {1, 3, 0, 0};
  double* const input = data.data();
  const auto message = [](const absl::Status& status) {
    return std::string(status.message());
  };
  EXPECT_THAT(message(plan.Execute({input}, {})), HasSubstr("1 outputs"));
  EXPECT_THAT(message(plan.Execute({nullptr}, {input})),
              HasSubstr("input 0 is null"));
  EXPECT_THAT(message(plan.Execute({input}, {input + 1})),
              HasSubstr("output 0 overlaps input 0"));
  EXPECT_THAT(message(plan.Execute({input}, {input + 2}, {},
                                   {.work = input, .work_bytes = 1})),
              HasSubstr("has 1 bytes"));
  EXPECT_THAT(
      message(plan.Execute({input}, {input + 2}, {},
                           {.work = input, .work_bytes = plan.work_bytes()})),
      HasSubstr("the work buffer overlaps input 0"));
  EXPECT_THAT(
      message(plan.Execute({input}, {input + 2}, {}, {.load = {input}})),
      HasSubstr("input 0 cannot take a callback function"));
  EXPECT_THAT(data, ElementsAre(1, 3, 0, 0));
  ASSERT_EQ(plan.Execute({input}, {input + 2}), absl::OkStatus());
  EXPECT_THAT(data, ElementsAre(1, 3, 0.25, 0.75));
}

}  // namespace
}  // namespace morpho
