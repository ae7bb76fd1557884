// Accuracy against FFTW, in the simulator, or on the GPU that MORPHO_DEVICE
// names. MORPHO_SAMPLE=N takes one length in N from each sweep, by a fixed
// seed.

#include <cstdint>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

#include "absl/status/status_matchers.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

import morpho.plan;
import morpho.runtime;
import morpho.test.trial;

namespace morpho::test {
namespace {

using plan::Kind;
using plan::Scalar;

std::vector<int64_t> Sample(int64_t most, int usual_share) {
  const char* text = std::getenv("MORPHO_SAMPLE");
  const int share = text != nullptr ? std::stoi(text) : usual_share;
  std::mt19937 random(most);
  std::vector<int64_t> lengths;
  for (int64_t length = 1; length <= most; ++length) {
    if (random() % share == 0) lengths.push_back(length);
  }
  return lengths;
}

// A wave-64 and a wave-32 target; a GPU runs its own.
std::vector<plan::Target> Targets() {
  if (Gpu() != nullptr) return {Gpu()->target()};
  return {*plan::FindTarget("gfx942"), *plan::FindTarget("gfx1100")};
}

// Adds a batch of `lengths` in both precisions.
void Add(Kind kind, std::vector<int64_t> lengths, int64_t batch, bool backward,
         const plan::Target& target, std::vector<Trial>& trials) {
  std::vector<int> axes;
  while (axes.size() < lengths.size())
    axes.push_back(static_cast<int>(axes.size()) + 1);
  lengths.insert(lengths.begin(), batch);
  for (const Scalar scalar : {Scalar::kSingle, Scalar::kDouble}) {
    trials.push_back({.description = {.kind = kind,
                                      .scalar = scalar,
                                      .shape = lengths,
                                      .axes = axes},
                      .backward = backward,
                      .target = target});
  }
}

TEST(AccuracyTest, LengthsTo4096WithSmallPrimeFactors) {
  std::vector<Trial> trials;
  for (const int64_t length : Sample(4096, 1)) {
    if (plan::LargestPrimeFactor(length) > 31) continue;
    for (const plan::Target& target : Targets()) {
      Add(Kind::kComplex, {length}, 3, length % 2 == 1, target, trials);
    }
  }
  ABSL_EXPECT_OK(Check(trials));
}

// One part for each remainder of the length, so that the sweep can be sharded.
constexpr int kParts = 15;
using AnyLengthTest = testing::TestWithParam<int>;
INSTANTIATE_TEST_SUITE_P(, AnyLengthTest, testing::Range(0, kParts));

TEST_P(AnyLengthTest, To10000OfEveryKind) {
  std::vector<Trial> trials;
  const plan::Target target = Targets().front();
  for (const int64_t length : Sample(10000, 50)) {
    if (length % kParts != GetParam()) continue;
    for (const Kind kind :
         {Kind::kComplex, Kind::kRealToComplex, Kind::kComplexToReal}) {
      Add(kind, {length}, 2, false, target, trials);
    }
    Add(Kind::kComplex, {length}, 2, true, target, trials);
  }
  if (Gpu() != nullptr) {
    // Compiling is what takes the time there, so each length gets one
    // precision.
    std::erase_if(trials, [](const Trial& trial) {
      return (trial.description.shape[1] / 2 % 2 == 0) ==
             (trial.description.scalar == Scalar::kDouble);
    });
  }
  ABSL_EXPECT_OK(Check(trials));
}

TEST(AccuracyTest, LongAndMultidimensionalShapes) {
  const std::vector<std::vector<int64_t>> shapes = {
      {1 << 15},    {1 << 16},    {1 << 20},    {100000},     {177147},
      {29791},      {360360},     {32, 32},     {128, 128},   {100, 100},
      {512, 512},   {270, 480},   {31, 4096},   {4096, 17},   {16, 16, 16},
      {64, 64, 64}, {50, 50, 50}, {14, 84, 84}, {8, 8, 8, 8}, {9, 20, 21, 32}};
  std::vector<Trial> trials;
  for (const plan::Target& target : Targets()) {
    for (const std::vector<int64_t>& shape : shapes) {
      Add(Kind::kComplex, shape, 1, shape.size() % 2 == 0, target, trials);
    }
  }
  ABSL_EXPECT_OK(Check(trials));
}

TEST(AccuracyTest, LongAndMultidimensionalRealAndPrimeShapes) {
  const std::vector<std::vector<int64_t>> shapes = {
      {48000},     {1 << 18},    {65537},      {100003},
      {2 * 30011}, {59049},      {64 * 1019},  {256, 256},
      {151, 222},  {52, 52, 52}, {35, 35, 35}, {3, 10007}};
  std::vector<Trial> trials;
  for (const std::vector<int64_t>& shape : shapes) {
    for (const Kind kind :
         {Kind::kComplex, Kind::kRealToComplex, Kind::kComplexToReal}) {
      Add(kind, shape, 1, false, Targets().front(), trials);
    }
  }
  ABSL_EXPECT_OK(Check(trials));
}

TEST(AccuracyTest, PairsChangeNoBit) {
  if (Gpu() != nullptr) GTEST_SKIP() << "a compiler may fuse otherwise";
  for (const int64_t length : {60, 127, 1234, 4096}) {
    std::vector<std::vector<Number>> results;
    for (const bool packed : {false, true}) {
      const auto pack = [=](assign::Plan& plan, const plan::Target&) {
        plan.passes.front().kernel.packed = packed;
      };
      results.push_back(
          test::Run({.description = {.shape = {3, length}, .axes = {1}},
                     .edit_plan = pack})
              .value()
              .actual);
    }
    EXPECT_EQ(results[0], results[1]) << length;
  }
}

}  // namespace
}  // namespace morpho::test
