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
  return !kernel.pairing && !kernel.length && access.guards.empty() &&
         access.edge_axes.empty() && !access.hermitian_half &&
         access.callback == Callback::kNone &&
         encoding.format != Format::kPlanar && encoding.imaginary_offset == 1;
}

// The tile's bytes, with what is contiguous merged; none if its lines are not
// evenly spaced.
std::vector<Lookahead::Run> RunsOf(const Kernel& kernel) {
  const Access& access = kernel.accesses.input;
  const int bytes = Bytes(access.encoding.scalar);
  std::vector<Lookahead::Run> digits = {
      {{access.encoding.format == Format::kReal ? 1 : 2, bytes}}};
  const auto add = [&](int64_t size, const Digit& digit) {
    if (size > 1)
      digits.push_back({{size, digit.strides.input * bytes},
                        access.strides[digit.dimension]});
  };
  for (const int digit : access.digits) {
    if (digit != kLinesDigit && !absl::c_linear_search(kernel.loops, digit))
      add(kernel.digits[digit].size, kernel.digits[digit]);
  }
  if (!kernel.loops.empty()) {
    const Digit& loop = kernel.digits[kernel.loops.front()];
    if (!loop.given_size && loop.size % kernel.lines() != 0) return {};
    add(kernel.lines(), loop);
  } else if (kernel.lines() > 1) {
    if (!access.packed) return {};
    digits.push_back({{kernel.lines(), access.distance * bytes}});
  }
  std::ranges::stable_sort(
      digits, {}, [](const Lookahead::Run& run) { return run.offsets.stride; });
  std::vector<Lookahead::Run> runs = {{{1, bytes}}};
  for (const Lookahead::Run& digit : digits) {
    if (digit.offsets.stride <= 0) return {};
    auto& [last, unit] = runs.back();
    if (digit.unit == unit && digit.offsets.stride == last.size * last.stride) {
      last.size *= digit.offsets.size;
    } else {
      runs.push_back(digit);
    }
  }
  return runs;
}

}  // namespace

Lookahead LookaheadOf(const Kernel& kernel, const Route& route,
                      const Target& target) {
  if (target.lookahead_bytes == 0 || route.caching.cached.input ||
      route.caching.launching != Launching::kSeparate || !IsBox(kernel))
    return {};
  std::vector<Lookahead::Run> runs = RunsOf(kernel);
  if (runs.empty()) return {};
  int64_t tile_bytes = runs.front().offsets.stride;
  const int64_t run_bytes = runs.front().offsets.size * tile_bytes;
  for (auto& [offsets, unit] : runs) {
    tile_bytes *= offsets.size;
    if (unit) offsets.stride /= kernel.numbers[*unit];
  }
  // Narrower runs share their segments with other tiles, which would fetch them
  // again.
  if (run_bytes < target.segment_bytes) return {};
  runs.front().offsets = {DivideUp(run_bytes, target.segment_bytes),
                          target.segment_bytes};
  return {DivideUp(target.lookahead_bytes, tile_bytes), std::move(runs)};
}

}  // namespace morpho::plan
