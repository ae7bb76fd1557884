module;

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.plan.kernel.lookahead;

namespace morpho::plan {
namespace {

bool IsBox(const Kernel& kernel) {
  const Access& access = kernel.accesses.input;
  const Encoding& encoding = access.encoding;
  return !kernel.pairing && access.guards.empty() && access.edge_axes.empty() &&
         !access.hermitian_half && access.callback == Callback::kNone &&
         encoding.format != Format::kPlanar && encoding.imaginary_offset == 1;
}

// The tile's real numbers, with what is contiguous merged; none if its lines
// are not evenly spaced.
std::vector<Progression> RunsOf(const Kernel& kernel) {
  const Access& access = kernel.accesses.input;
  std::vector<Progression> digits = {
      {access.encoding.format == Format::kReal ? 1 : 2, 1}};
  for (const int digit : access.digits) {
    if (digit != kLinesDigit && !absl::c_linear_search(kernel.loops, digit))
      digits.push_back(
          {kernel.digits[digit].size, kernel.digits[digit].strides.input});
  }
  if (kernel.loops.empty()) {
    digits.push_back({kernel.lines(), access.distance});
  } else {
    const Digit& loop = kernel.digits[kernel.loops.front()];
    if (loop.size % kernel.lines() != 0) return {};
    digits.push_back({kernel.lines(), loop.strides.input});
  }
  std::erase_if(digits,
                [](const Progression& digit) { return digit.size == 1; });
  std::ranges::sort(digits, {}, &Progression::stride);
  std::vector<Progression> runs = {{1, 1}};
  for (const Progression& digit : digits) {
    if (digit.stride <= 0) return {};
    if (digit.stride == runs.back().size * runs.back().stride) {
      runs.back().size *= digit.size;
    } else {
      runs.push_back(digit);
    }
  }
  return runs;
}

}  // namespace

Lookahead LookaheadOf(const Kernel& kernel, const Route& route,
                      const Target& target) {
  if (target.lookahead_bytes == 0 || route.cached.input ||
      route.launching != Launching::kSeparate || !IsBox(kernel))
    return {};
  std::vector<Progression> runs = RunsOf(kernel);
  if (runs.empty()) return {};
  const int scalar_bytes = Bytes(kernel.accesses.input.encoding.scalar);
  int64_t tile_bytes = scalar_bytes;
  for (Progression& run : runs) {
    tile_bytes *= run.size;
    run.stride *= scalar_bytes;
  }
  const int64_t run_bytes = runs.front().size * scalar_bytes;
  // Narrower runs share their segments with other tiles, which would fetch them
  // again.
  if (run_bytes < target.segment_bytes) return {};
  runs.front() = {DivideUp(run_bytes, target.segment_bytes),
                  target.segment_bytes};
  return {DivideUp(target.lookahead_bytes, tile_bytes), std::move(runs)};
}

}  // namespace morpho::plan
