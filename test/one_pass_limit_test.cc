// Each fused operation at lengths on both sides of what one tile holds, where
// its loads and stores move from one kernel to two.

#include <bit>
#include <cstdint>
#include <numeric>
#include <set>
#include <vector>

#include "absl/functional/function_ref.h"
#include "gtest/gtest.h"
#include "tools/status_matchers.h"

import morpho.plan;
import morpho.runtime;
import morpho.test.trial;

namespace morpho::test {
namespace {

using plan::Kind;

// Checks `make` at lengths around the limit of `target`, which are twice as
// long for reals.
void CheckAroundTheLimit(const plan::Target& target, bool real,
                         absl::FunctionRef<Trial(int64_t)> make) {
  const auto limit = static_cast<int64_t>(std::bit_floor<uint64_t>(
                         plan::TileCapacity(plan::Scalar::kSingle, target))) *
                     (real ? 2 : 1);
  std::vector<Trial> trials;
  std::set<bool> one_pass;
  for (const int64_t length :
       {limit / 8, limit / 2, limit / 4 * 3, limit, limit / 4 * 5, 2 * limit}) {
    Trial& trial = trials.emplace_back(make(length));
    trial.target = target;
    const assign::Plan plan =
        assign::Assign(plan::MakeProblem(trial.description).value(), target,
                       trial.strategy)
            .value();
    one_pass.insert(plan.passes.size() == 1);
  }
  EXPECT_EQ(one_pass.size(), 2);
  ABSL_EXPECT_OK(Check(trials));
}

class OnePassLimitTest : public testing::Test {
 protected:
  const plan::Target target =
      Gpu() != nullptr ? Gpu()->target() : plan::FindTarget("gfx942").value();
};

TEST_F(OnePassLimitTest, PaddingAndCropping) {
  for (const Kind kind :
       {Kind::kComplex, Kind::kRealToComplex, Kind::kComplexToReal}) {
    CheckAroundTheLimit(target, kind != Kind::kComplex, [&](int64_t length) {
      return Trial{{.kind = kind,
                    .shape = {2, length},
                    .axes = {1},
                    .stored_shapes = {{2, length / 3}, {2, length / 5}},
                    .firsts = {.output = {0, 7}}}};
    });
  }
}

TEST_F(OnePassLimitTest, PowerOfWindowedIntegers) {
  CheckAroundTheLimit(target, /*real=*/true, [](int64_t length) {
    std::vector<double> window(length);
    std::iota(window.begin(), window.end(), 1);
    return Trial{{.kind = Kind::kRealToComplex,
                  .shape = {2, length},
                  .axes = {1},
                  .strides = {.input = {length / 4, 1}},
                  .input_scalar = plan::Scalar::kInt16,
                  .window = window,
                  .measure = plan::Measure::kPower}};
  });
}

TEST_F(OnePassLimitTest, CosinesAndSines) {
  using enum plan::Basis;
  for (const plan::Basis basis :
       {kDct1, kDct2, kDct3, kDct4, kDst1, kDst2, kDst3, kDst4}) {
    CheckAroundTheLimit(target, /*real=*/true, [&](int64_t length) {
      if (basis == kDct1 || basis == kDst1)
        length = length / 2 + (basis == kDct1 ? 1 : -1);
      return Trial{
          {.kind = Kind::kRealToReal, .shape = {length}, .bases = {basis}}};
    });
  }
}

TEST_F(OnePassLimitTest, Convolutions) {
  for (const Kind kind : {Kind::kComplex, Kind::kRealToReal}) {
    for (const plan::Mode mode : {plan::Mode::kCircular, plan::Mode::kCausal}) {
      CheckAroundTheLimit(target, kind != Kind::kComplex, [&](int64_t length) {
        const std::vector<int64_t> shape = {
            2, mode == plan::Mode::kCircular ? length : length / 2};
        return Convolving(
            {},
            plan::Complete(
                {.signal = {.kind = kind, .shape = shape, .axes = {1}},
                 .filter_shape = shape,
                 .mode = mode})
                .value(),
            {{2, length}});
      });
    }
  }
}

}  // namespace
}  // namespace morpho::test
