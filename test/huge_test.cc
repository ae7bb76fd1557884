// Arrays too large to simulate. Their launches and indices are checked for
// every AMD target, and their values where MORPHO_DEVICE names a GPU with 80
// GB.

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <random>
#include <vector>

#include "absl/status/statusor.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tools/status_matchers.h"

import morpho.plan;
import morpho.runtime;
import morpho.test.last_groups;
import morpho.test.trial;
import morpho.twiddle;

namespace morpho::test {
namespace {

struct Huge {
  plan::Kind kind;
  int64_t length;
  int64_t batch;
  bool in_place;

  plan::Problem problem() const {
    return plan::MakeProblem({.kind = kind,
                              .shape = {batch, length},
                              .axes = {1},
                              .in_place = in_place})
        .value();
  }
};

constexpr plan::Kind kComplex = plan::Kind::kComplex;
constexpr Huge kHuge[] = {
    {kComplex, 40353607, 1, false},  // 7^9
    {kComplex, 47045881, 1, false},  // 19^6
    {plan::Kind::kRealToComplex, 8192, 65537, true},
    {kComplex, 1 << 30, 3, false},
    {kComplex, 65537, 32769, false},
    {kComplex, 2, (int64_t{1} << 32) + 1, true},
};

int64_t BytesOf(const plan::Problem& problem, plan::Side side) {
  return 4 * (plan::FootprintOf(problem, side).last + 1);
}

TEST(HugeTest, AmdLaunchesFitAndReachTheEndsOfTheArrays) {
  std::vector<Huge> all(std::begin(kHuge), std::end(kHuge));
  // One launch would need far more than 2^32 threads.
  all.push_back({kComplex, 2, int64_t{1} << 35, true});
  for (const char* name :
       {"gfx908", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"}) {
    const plan::Target target = plan::FindTarget(name).value();
    for (const Huge& huge : all) {
      SCOPED_TRACE(testing::Message()
                   << name << ", " << huge.batch << " of " << huge.length);
      const plan::Problem problem = huge.problem();
      const absl::StatusOr<Reach> reach = RunLastGroups(
          assign::Assign(problem, target, assign::Strategy::kMaxFusion).value(),
          target);
      ABSL_ASSERT_OK(reach.status());
      // Past the middle of the last batch item.
      EXPECT_GT(reach->input,
                BytesOf(problem, plan::Side::kInput) - 4 * huge.length);
      EXPECT_GT(reach->output,
                BytesOf(problem, plan::Side::kOutput) - 4 * huge.length);
    }
  }
}

runtime::Memory Filled(runtime::Device& device, int64_t bytes, float value) {
  runtime::Memory memory = device.Allocate(bytes).value();
  ABSL_EXPECT_OK(device.Upload(memory.get(), &value, 4));
  for (int64_t done = 4; done < bytes; done *= 2) {
    ABSL_EXPECT_OK(device.Copy(memory.get() + done, memory.get(),
                               std::min(done, bytes - done), nullptr));
  }
  ABSL_EXPECT_OK(device.Synchronize(nullptr));
  return memory;
}

// The last index, the first, and random ones.
std::vector<int64_t> Spread(int64_t size, std::mt19937_64& random) {
  std::vector<int64_t> indices = {size - 1, 0};
  while (indices.size() < 12)
    indices.push_back(static_cast<int64_t>(random() % size));
  std::ranges::sort(indices);
  indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
  return indices;
}

// Transforms a few impulses in a few batch items, whose spectra are known.
void CheckImpulses(runtime::Device& device, const Huge& huge) {
  SCOPED_TRACE(testing::Message() << huge.batch << " of " << huge.length);
  const plan::Problem problem = huge.problem();
  const int64_t output_bytes = BytesOf(problem, plan::Side::kOutput);
  const runtime::Memory input = Filled(device, output_bytes, 0);
  const runtime::Memory separate =
      Filled(device, huge.in_place ? 4 : output_bytes, NAN);
  std::byte* const output = huge.in_place ? input.get() : separate.get();
  std::mt19937_64 random(huge.length);
  const std::vector<int64_t> items = Spread(huge.batch, random);
  const std::vector<int64_t> times = Spread(huge.length, random);
  const auto height = [](int64_t item, int64_t time) {
    return 1 + static_cast<float>((item + 3 * time) % 17) / 17;
  };
  for (const int64_t item : items) {
    for (const int64_t time : times) {
      const float value = height(item, time);
      ABSL_ASSERT_OK(device.Upload(
          input.get() + 4 * (item * problem.batch.strides.input +
                             time * problem.dimensions[0].strides.input),
          &value, 4));
    }
  }
  const auto executable =
      runtime::Executable::Create(
          device,
          assign::Assign(problem, device.target(), assign::Strategy::kMaxFusion)
              .value())
          .value();
  ABSL_ASSERT_OK(
      executable->Execute({.input = {input.get()}, .output = {output}}));
  ABSL_ASSERT_OK(device.Synchronize(nullptr));
  for (const int64_t item : items) {
    for (const int64_t frequency :
         Spread(plan::Extent(problem, plan::Side::kOutput, 0), random)) {
      Number expected;
      for (const int64_t time : times) {
        expected +=
            twiddle::Root(plan::MultiplyModulo(time, frequency, huge.length),
                          huge.length) *
            Number(height(item, time));
      }
      std::complex<float> actual;
      ABSL_ASSERT_OK(device.Download(
          &actual,
          output + 4 * item * problem.batch.strides.output + 8 * frequency, 8));
      EXPECT_LT(std::abs(Number(actual) - expected), 1e-5)
          << item << ", " << frequency;
    }
  }
}

TEST(HugeTest, ImpulsesAreRight) {
  if (Gpu() == nullptr) {
    CheckImpulses(*runtime::OpenDevice("sim").value(),
                  {kComplex, 117649, 2, false});
    return;
  }
  for (const Huge& huge : kHuge) CheckImpulses(*Gpu(), huge);
}

}  // namespace
}  // namespace morpho::test
