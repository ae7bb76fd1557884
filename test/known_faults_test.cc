// Kinds of fault that users of other GPU FFT libraries have met. Every trial
// also checks its input, the gaps between elements, and guards round each
// buffer. Those too large for the simulator are in huge_test.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tools/status_matchers.h"

import morpho.plan;
import morpho.runtime;
import morpho.test.trial;

namespace morpho::test {
namespace {

using plan::Description;
using plan::Kind;
constexpr plan::Scalar kDouble = plan::Scalar::kDouble;
constexpr Kind kForwardReal = Kind::kRealToComplex;
constexpr Kind kBackwardReal = Kind::kComplexToReal;

// Checks `trial` under each strategy.
void Expect(Trial trial) {
  std::vector<Trial> trials;
  for (const auto strategy :
       {assign::Strategy::kMinBuffer, assign::Strategy::kBalance,
        assign::Strategy::kMaxFusion}) {
    trial.strategy = strategy;
    trials.push_back(trial);
  }
  ABSL_EXPECT_OK(Check(trials));
}

Description Strided(Description description,
                    const std::vector<int64_t>& strides) {
  description.strides.input = description.strides.output = strides;
  return description;
}

TEST(KnownFaultsTest, InterleavedBatch) {
  Expect(
      {Strided({.scalar = kDouble, .shape = {2, 4096}, .axes = {1}}, {1, 2})});
}

TEST(KnownFaultsTest, StrideAboveTheBatch) {
  Expect(
      {Strided({.shape = {34, 6144}, .axes = {1}, .in_place = true}, {1, 35})});
}

TEST(KnownFaultsTest, PermutedOutput) {
  Expect({{.shape = {2, 4, 4, 4},
           .axes = {1, 2, 3},
           .strides = {.output = {64, 4, 16, 1}}}});
}

TEST(KnownFaultsTest, PrimeWithOptions) {
  Expect({Strided({.shape = {2, 10007}, .axes = {1}}, {40028, 4})});
  Expect(
      {{.shape = {2, 10007}, .axes = {1}, .strides = {.output = {10010, 1}}}});
  Expect({.description = {.shape = {2, 10007}, .axes = {1}},
          .scale = 1.0 / 10007});
}

TEST(KnownFaultsTest, OddOuterStrideOfReals) {
  Expect(
      {{.kind = kForwardReal, .shape = {4, 8}, .strides = {.input = {9, 1}}}});
}

TEST(KnownFaultsTest, AxesOfLengthOne) {
  Expect({{.shape = {1, 11}}});
  Expect({.description = {.shape = {1}}, .scale = 3});
  Expect({{.kind = kForwardReal, .shape = {2}}});
  Expect({{.kind = kForwardReal,
           .shape = {2, 1, 2},
           .axes = {1, 2},
           .in_place = true}});
}

TEST(KnownFaultsTest, OneLengthAmongThousands) {
  Expect({{.scalar = kDouble, .shape = {3146}}});
}

TEST(KnownFaultsTest, PrimeFactorsInTwoDimensions) {
  Expect({.description = {.shape = {606, 606}}, .backward = true});
  Expect({{.kind = kBackwardReal, .shape = {512, 510}, .in_place = true}});
}

TEST(KnownFaultsTest, BatchAbove65535) {
  Expect({{.kind = kForwardReal,
           .shape = {65537, 8},
           .axes = {1},
           .in_place = true}});
}

TEST(KnownFaultsTest, WorkSizeSuffices) {
  // The whole batch takes the simulator minutes.
  const int64_t batch = Gpu() != nullptr ? 1024 : 32;
  Expect({Strided({.scalar = kDouble,
                   .shape = {batch, 4096},
                   .axes = {1},
                   .in_place = true},
                  {1, batch + 4})});
}

TEST(KnownFaultsTest, InputSurvives) {
  Expect({{.shape = {65536}}});
  Expect({{.kind = kBackwardReal, .shape = {300, 256}}});
}

TEST(KnownFaultsTest, GapsAreNotScratch) {
  Expect({Strided({.shape = {8192}}, {2})});
  Expect({Strided({.shape = {65536}}, {2})});
}

TEST(KnownFaultsTest, ImaginaryPartsAtZeroAndNyquistAreIgnored) {
  for (const int64_t length : {8192, 1001, 1009, 1 << 16}) {
    Expect({.description = {.kind = kBackwardReal, .shape = {length}},
            .edit_input = [=](std::vector<Number>& input) {
              input.front() += Number(0, 1e9);
              if (length % 2 == 0) input.back() += Number(0, 1e9);
            }});
  }
}

TEST(KnownFaultsTest, InputThatIsNotHermitian) {
  Expect({{.kind = kBackwardReal, .shape = {24, 30}}});
  Expect({{.kind = kBackwardReal, .shape = {24, 35}}});
}

TEST(KnownFaultsTest, RealsAlignedOnlyAsReals) {
  for (const int64_t length : {35, 36}) {
    Expect({.description = {.kind = kForwardReal,
                            .scalar = kDouble,
                            .shape = {length, length, length}},
            .misaligned = true});
  }
}

TEST(KnownFaultsTest, ASecondRunHasTheSameBits) {
  const Trial trial = {
      {.kind = kForwardReal, .scalar = kDouble, .shape = {151, 2229}}};
  const Outcome first = test::Run(trial).value();
  EXPECT_LE(first.error(), ErrorBound(trial.description));
  EXPECT_TRUE(first.actual == test::Run(trial).value().actual);
}

TEST(KnownFaultsTest, ANanStaysInItsOwnBatchItem) {
  for (const Kind kind : {Kind::kComplex, kForwardReal, kBackwardReal}) {
    for (const int64_t length : {16, 35, 127, 1234, 10007}) {
      const Outcome outcome =
          test::Run(
              {.description = {.kind = kind, .shape = {3, length}, .axes = {1}},
               .edit_input =
                   [](std::vector<Number>& input) {
                     input[input.size() / 2] = NAN;
                   }})
              .value();
      for (size_t index = 0; index < outcome.actual.size(); ++index) {
        if (index / (outcome.actual.size() / 3) == 1) continue;
        ASSERT_LT(std::abs(outcome.actual[index] - outcome.expected[index]),
                  1e-3)
            << length;
      }
      EXPECT_TRUE(
          std::isnan(std::abs(outcome.actual[outcome.actual.size() / 2])));
    }
  }
}

}  // namespace
}  // namespace morpho::test
