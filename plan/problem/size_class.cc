module;

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

module morpho.plan.problem.size_class;

import morpho.plan.integers;
import morpho.plan.problem.cover;

namespace morpho::plan {
namespace {

// Up to this much data, a transform takes about as long as one workgroup does.
constexpr int64_t kLatencyBytes = 512 << 10;
// Data stays in the cache if it takes no more than one part of it in so many.
// Even so a class reaches this far, so that small arrays have few.
constexpr int64_t kCacheParts = 3;
constexpr int64_t kLeastCachedBytes = 8 << 20;
// From this many times that on, starting and draining no longer count.
constexpr int64_t kStreamedMultiple = 8;
constexpr int64_t kLeastStreamedBytes = 512 << 20;
// A shorter loop cannot fill a cache line with its lines.
constexpr int64_t kWideLoop = 8;
constexpr int64_t kTypicalNarrowLoop = 4;

struct SizeClass {
  // Of the problem that stands in.
  double bytes = 0;
  bool cached = true;
};

SizeClass ClassOf(double bytes, const Target& target) {
  const auto cached = static_cast<double>(
      std::max(target.cache_bytes / kCacheParts, kLeastCachedBytes));
  if (bytes <= kLatencyBytes) return {kLatencyBytes / 2.0};
  if (bytes <= cached) return {cached / 4};
  if (bytes <= kStreamedMultiple * cached) return {3 * cached, false};
  return {std::max<double>(kLeastStreamedBytes, 2 * kStreamedMultiple * cached),
          false};
}

// What one pass over `problem` moves each way, were nothing padded or cropped.
double BytesOf(const Problem& problem) {
  double bytes = static_cast<double>(problem.batch.length) *
                 Bytes(Arithmetic(problem.scalar)) *
                 (problem.kind == Kind::kComplex ? 2 : 1);
  for (const Dimension& dimension : problem.dimensions)
    bytes *= static_cast<double>(dimension.length);
  return bytes;
}

// Gives the loops and the batch of `problem` the extents of its class.
SizeClass RoundExtents(Problem& problem, const Target& target) {
  const std::span<Dimension> loops =
      std::span(problem.dimensions).subspan(problem.rank);
  for (Dimension& loop : loops) {
    if (loop.length > kWideLoop)
      loop.length = static_cast<int64_t>(std::bit_ceil<uint64_t>(loop.length));
  }
  const SizeClass size = ClassOf(BytesOf(problem), target);
  Dimension* filler = problem.batch.length > 1 ? &problem.batch : nullptr;
  problem.batch.length = std::min<int64_t>(problem.batch.length, 2);
  // Beyond the cache, the size of an item decides how it goes through there.
  for (Dimension& loop :
       std::views::reverse(loops.first(size.cached ? loops.size() : 0))) {
    if (loop.length >= kWideLoop) filler = &loop;
    loop.length = loop.length >= kWideLoop ? kWideLoop : kTypicalNarrowLoop;
  }
  if (filler != nullptr) {
    const auto fitting = static_cast<int64_t>(
        size.bytes / BytesOf(problem) * static_cast<double>(filler->length));
    filler->length = std::max(
        filler->length,
        filler == &problem.batch ? fitting : FloorWithOddPartBelow(fitting, 2));
  }
  return size;
}

// Makes the range on `side` of `axis` as wide as its cover allows.
void RoundRange(Problem& problem, Side side, int axis) {
  Range& range = problem.dimensions[axis].ranges[side];
  const std::optional<Cover> cover = CoverOf(problem, side, axis);
  // An axis with one element has no stride.
  if (!cover || range.count == 1) return;
  if (problem.hop != 0) {
    range = {cover->outer.first, problem.hop * problem.dimensions[1].length};
    return;
  }
  const Range exact = std::exchange(range, cover->outer);
  if (range.first == 0 && exact.first != 0) range = {1, range.count - 1};
  range.count = std::min(range.count, AxisLength(problem, side, axis) - 1);
  if (CoverOf(problem, side, axis) != cover) range = exact;
}

// One array's view of a dimension, in a problem and in its stand-in.
struct Run {
  Progression exact;
  int64_t size = 1;
  int64_t* stride = nullptr;
  bool given = false;
  // Whether the stand-in should be misaligned if the problem is.
  bool keeps_alignment = false;
};

// Nests the stand-in's strides as the exact ones are: with gaps, with none, or
// overlapping. Strides count numbers of `bytes`, `element` of them to an
// element.
void Nest(std::vector<Run> runs, int64_t element, int bytes,
          const Target& target) {
  std::erase_if(runs, [](const Run& run) { return run.exact.stride == 0; });
  std::ranges::stable_sort(
      runs, {}, [](const Run& run) { return std::abs(run.exact.stride); });
  const int64_t sector = target.sector_bytes / bytes;
  const int64_t segment = target.segment_bytes / bytes;
  Progression exact_below = {1, element};
  Progression below = exact_below;
  for (const Run& run : runs) {
    const int64_t exact = std::abs(run.exact.stride);
    const int64_t exact_span = exact_below.size * exact_below.stride;
    int64_t stride = below.size * below.stride;
    if (!run.given || (exact_span == element && exact < segment)) {
      stride = exact;
    } else if (exact < exact_span) {
      stride = exact / exact_below.stride * below.stride;
    } else if (exact > exact_span) {
      stride = RoundUp(stride, segment) + segment;
    }
    if (run.keeps_alignment && exact % sector != 0 && stride % sector == 0)
      stride += element;
    *run.stride = run.exact.stride < 0 ? -stride : stride;
    exact_below = {run.exact.size, exact};
    below = {run.size, stride};
  }
}

void NestArray(const Problem& exact, Side side, bool cached,
               const Target& target, Problem& problem) {
  std::vector<Run> runs;
  for (int index = 0; index < std::ssize(exact.dimensions); ++index) {
    if (exact.hop != 0 && index == 1) continue;
    Dimension& dimension = problem.dimensions[index];
    runs.push_back({{RoomAlong(exact, side, index), dimension.strides[side]},
                    RoomAlong(problem, side, index),
                    &dimension.strides[side],
                    dimension.given_strides[side],
                    !cached && index < exact.rank});
  }
  runs.push_back({{exact.batch.length, exact.batch.strides[side]},
                  problem.batch.length,
                  &problem.batch.strides[side],
                  problem.batch.given_strides[side]});
  Nest(std::move(runs), NumbersOfElement(exact, side),
       Bytes(ScalarOf(exact, side)), target);
  if (exact.hop != 0)
    problem.dimensions[1].strides[side] =
        exact.hop * problem.dimensions[0].strides[side];
}

void NestSpectrum(const Problem& exact, const Target& target,
                  Problem& problem) {
  std::vector<Run> runs;
  for (int index = 0; index < std::ssize(exact.dimensions); ++index) {
    Dimension& dimension = problem.dimensions[index];
    runs.push_back({{SpectrumExtent(exact, index), dimension.spectrum_stride},
                    SpectrumExtent(problem, index),
                    &dimension.spectrum_stride,
                    dimension.given_spectrum_stride});
  }
  Nest(std::move(runs), 2, Bytes(Arithmetic(exact.scalar)), target);
}

// Restores the equalities of strides that let passes run in place.
void ShareStrides(const Problem& exact, Problem& problem) {
  const auto share = [](const Dimension& from, Dimension& to) {
    if (from.strides.input == from.strides.output)
      to.strides.input = to.strides.output;
  };
  for (size_t index = 0; index < exact.dimensions.size(); ++index)
    share(exact.dimensions[index], problem.dimensions[index]);
  share(exact.batch, problem.batch);
}

}  // namespace

Problem StandInFor(const Problem& problem, const Target& target) {
  Problem stand_in = problem;
  stand_in.window.clear();
  const SizeClass size = RoundExtents(stand_in, target);
  for (const Side side : kSides) {
    for (int axis = 0; axis < problem.rank; ++axis)
      RoundRange(stand_in, side, axis);
    NestArray(problem, side, size.cached, target, stand_in);
  }
  NestSpectrum(problem, target, stand_in);
  if (problem.in_place) ShareStrides(problem, stand_in);
  return stand_in;
}

}  // namespace morpho::plan
