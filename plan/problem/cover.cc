module;

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.plan.problem.cover;

import morpho.plan.integers;

namespace morpho::plan {
namespace {

// In sixteenths of an axis.
constexpr int64_t kMarks[] = {0, 1, 2, 4, 6, 8, 10, 12, 14, 15};
constexpr int64_t kSixteenths = 16;

// Where a cover can end, ascending, over two turns of an axis of `length`.
std::vector<int64_t> MarksOf(int64_t length) {
  std::vector<int64_t> marks;
  for (const int64_t turn : {int64_t{0}, length}) {
    for (const int64_t mark : kMarks)
      marks.push_back(turn + DivideUp(mark * length, kSixteenths));
  }
  marks.push_back(2 * length);
  return marks;
}

// One array's view of a dimension.
struct Run {
  int64_t stride = 0;
  // Of a whole transformed axis; otherwise 0.
  int64_t extent = 0;
  bool* given = nullptr;
};

void Mark(std::vector<Run> runs, int64_t element) {
  std::ranges::sort(runs, {},
                    [](const Run& run) { return std::abs(run.stride); });
  std::vector<int64_t> known = {0, element};
  for (const Run& run : runs) {
    *run.given = !absl::c_linear_search(known, std::abs(run.stride));
    if (!*run.given) known.push_back(std::abs(run.stride) * run.extent);
  }
}

}  // namespace

std::optional<Cover> CoverOf(const Problem& problem, Side side, int index) {
  const auto [first, count] = problem.dimensions[index].ranges[side];
  // Blocks may lie anywhere in their array, but each keeps the same outputs.
  if (problem.hop != 0)
    return side == Side::kInput ? Cover{{0, kMaxLength}, {1, 0}}
                                : Cover{{first, kMaxLength}, {}};
  const int64_t length = AxisLength(problem, side, index);
  if (count == 0 || count == length) return std::nullopt;
  const std::vector<int64_t> marks = MarksOf(length);
  const auto after_first = absl::c_upper_bound(marks, first);
  const auto end = absl::c_lower_bound(marks, first + count);
  const Range outer = {after_first[-1], *end - after_first[-1]};
  if (outer.count > length) return std::nullopt;
  const int64_t inner = first == 0 ? 0 : *after_first;
  return Cover{outer,
               {inner - outer.first, std::max<int64_t>(end[-1] - inner, 0)}};
}

bool HasGivenExtent(const Problem& problem, Side side, int index) {
  return index >= problem.rank || CoverOf(problem, side, index);
}

void MarkGivenStrides(Problem& problem) {
  const int count = std::ssize(problem.dimensions);
  for (const Side side : kSides) {
    std::vector<Run> runs = {
        {problem.batch.strides[side], 0, &problem.batch.given_strides[side]}};
    for (int index = 0; index < count; ++index) {
      Dimension& dimension = problem.dimensions[index];
      runs.push_back({dimension.strides[side],
                      HasGivenExtent(problem, side, index)
                          ? 0
                          : RoomAlong(problem, side, index),
                      &dimension.given_strides[side]});
    }
    Mark(std::move(runs), NumbersOfElement(problem, side));
  }
  std::vector<Run> runs;
  for (int index = 0; index < count; ++index) {
    Dimension& dimension = problem.dimensions[index];
    runs.push_back({dimension.spectrum_stride,
                    index < problem.rank ? SpectrumExtent(problem, index) : 0,
                    &dimension.given_spectrum_stride});
  }
  Mark(std::move(runs), 2);
}

}  // namespace morpho::plan
