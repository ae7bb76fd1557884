module;

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

module morpho.plan.schemes.long_bluestein;

import morpho.plan.schemes.bluestein;
import morpho.plan.schemes.cooley_tukey;

namespace morpho::plan {
namespace {

// Each longer one has more to transform, and few repay it.
constexpr size_t kPaddedLengths = 3;
constexpr size_t kKeptCandidates = 3;
// Lengths this divisible split into pieces that align with cache lines, and
// have few enough divisors to search quickly.
constexpr int kMostOddBits = 8;
constexpr int kLeastPowerOfTwo = 16;

std::vector<int64_t> PaddedLengths(int64_t length) {
  std::vector<int64_t> lengths = BluesteinLengths(length);
  std::erase_if(lengths, [](uint64_t padded) {
    return std::bit_width(padded >> std::countr_zero(padded)) > kMostOddBits ||
           padded % kLeastPowerOfTwo != 0;
  });
  lengths.resize(std::min(lengths.size(), kPaddedLengths));
  return lengths;
}

// The passes for `axis`, when its padded length is cut into `split`.
Node TreeFor(const Axis& axis, const std::vector<int64_t>& split) {
  const auto end_on = [&](Side side) {
    return axis.ends[side].extent != 0 ? axis.ends[side] : End{axis.length};
  };
  Node root = {.scheme = Scheme::kBluestein};
  const int middle = std::ssize(split) - 1;
  for (int pass = 0; pass <= 2 * middle; ++pass) {
    root.children.push_back(
        {.pieces = {
             {.axis = axis.dimension,
              .split = split,
              .index = std::min(pass, 2 * middle - pass),
              .action = pass < middle    ? Action::kForward
                        : pass == middle ? Action::kConvolve
                                         : Action::kBackward,
              .real_step = pass == 0 ? axis.real_step : RealStep::kNone,
              .bluestein_length = axis.length,
              .ends = {pass == 0 ? end_on(Side::kInput) : End(),
                       pass == 2 * middle ? end_on(Side::kOutput) : End()}}}});
  }
  return root;
}

}  // namespace

Candidates LongBluestein(const Chain& chain, const Target& target) {
  const Axis& axis = chain.axes.front();
  assert(chain.axes.size() == 1 && !axis.is_half());
  Candidates candidates;
  for (const int64_t padded : PaddedLengths(axis.length)) {
    const double growth =
        static_cast<double>(padded) / static_cast<double>(axis.length);
    const Chain longer = {.axes = {{axis.dimension, padded}},
                          .precision = chain.precision,
                          .elements = chain.elements * growth,
                          .contiguous = chain.contiguous,
                          .convolves = true,
                          .wanted = chain.wanted};
    for (const auto& [forward, cycles] : CooleyTukey(longer, target))
      candidates.push_back(
          {TreeFor(axis, forward.children.front().pieces.front().split),
           cycles});
  }
  return Fastest(std::move(candidates), kKeptCandidates);
}

}  // namespace morpho::plan
