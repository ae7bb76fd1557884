module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <set>
#include <span>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/base/no_destructor.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.assign.padded_lengths;

import morpho.base.parallel;
import morpho.base.recent;

namespace morpho::assign {
namespace {

constexpr int kRememberedSearches = 256;

// All that a search depends on.
struct Search {
  plan::Convolution convolution;
  // The candidates for each axis, and those in blocks.
  std::vector<std::vector<int64_t>> lengths;
  std::vector<plan::Padding> blocks;
  Strategy strategy;
  plan::Target target;

  bool operator==(const Search&) const = default;
};

// The first of the fastest.
plan::Padding Fastest(const Search& search,
                      std::span<const plan::Padding> paddings) {
  if (paddings.size() == 1) return paddings.front();
  std::vector<double> cycles(paddings.size(), INFINITY);
  ParallelFor(std::ssize(paddings), [&](int64_t index) {
    const absl::StatusOr<plan::Problem> problem = plan::MakeProblem(
        plan::TransformsOf(search.convolution, paddings[index]).signal);
    if (problem.ok())
      cycles[index] = CyclesOf(*problem, search.target, search.strategy);
  });
  return paddings[absl::c_min_element(cycles) - cycles.begin()];
}

plan::Padding Run(const Search& search, plan::Padding best) {
  // The axes affect each other little, so they are settled one by one.
  for (size_t axis = 0; axis < search.lengths.size(); ++axis) {
    std::vector paddings = {best};
    for (const int64_t length : std::span(search.lengths[axis]).subspan(1))
      paddings.emplace_back(best).lengths[axis] = length;
    best = Fastest(search, paddings);
  }
  std::vector paddings = {best};
  for (const plan::Padding& padding : search.blocks) {
    // The stand-in may be too short for blocks.
    if (padding.hop <
        plan::OutputShape(
            search.convolution)[search.convolution.signal.axes.front()])
      paddings.push_back(padding);
  }
  return Fastest(search, paddings);
}

// `padding` with the extents that `convolution` has on the axes that it does
// not convolve.
plan::Padding WithBatchOf(const plan::Convolution& convolution,
                          plan::Padding padding) {
  for (int axis = 0; axis < std::ssize(padding.lengths); ++axis) {
    if (!absl::c_linear_search(convolution.signal.axes, axis))
      padding.lengths[axis] = convolution.signal.shape[axis];
  }
  return padding;
}

}  // namespace

absl::StatusOr<plan::Padding> BestPadding(const plan::Convolution& convolution,
                                          const plan::Target& target,
                                          Strategy strategy) {
  const int rank = std::ssize(convolution.signal.shape);
  const plan::Padding first = plan::FirstPadding(convolution);
  MORPHO_RETURN_IF_ERROR(
      plan::MakeProblem(plan::TransformsOf(convolution, first).signal)
          .status());

  Search search = {plan::StandInFor(convolution), {}, {}, strategy, target};
  for (int axis = 0; axis < rank; ++axis)
    search.lengths.push_back(
        plan::PaddedLengths(absl::c_linear_search(convolution.signal.axes, axis)
                                ? convolution
                                : search.convolution,
                            axis));
  for (const plan::Padding& padding : plan::BlockPaddings(convolution))
    search.blocks.push_back(WithBatchOf(search.convolution, padding));
  static absl::NoDestructor<Recent<Search, plan::Padding>> searches(
      kRememberedSearches);
  return WithBatchOf(convolution, *searches->Get(search, [&] {
    return Run(search, WithBatchOf(search.convolution, first));
  }));
}

int64_t FastLength(int64_t least, plan::Kind kind, const plan::Target& target) {
  constexpr size_t kNearest = 4;
  constexpr int64_t kBatchElements = 1 << 26;
  std::vector<int64_t> lengths =
      plan::SmoothNumbers(least, plan::CeilingWithOddPartBelow(least, 2));
  lengths.resize(std::min(lengths.size(), kNearest));
  for (const int64_t bound : {32, 8, 2})
    lengths.push_back(plan::CeilingWithOddPartBelow(least, bound));
  const int64_t batch =
      plan::DivideUp(kBatchElements, plan::CeilingWithOddPartBelow(least, 2));
  const int64_t best = std::ranges::min(
      std::set(lengths.begin(), lengths.end()), {}, [&](int64_t length) {
        return CyclesOf(
            plan::MakeProblem(
                {.kind = kind, .shape = {batch, length}, .axes = {1}})
                .value(),
            target, Strategy::kBalance);
      });
  // So that a fast length is its own next one.
  return best == least ? best : FastLength(best, kind, target);
}

}  // namespace morpho::assign
