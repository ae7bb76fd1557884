// What a kernel knows of a range. It is given the range itself when it is
// launched, but has a coarse one built in, beyond which it does no work. The
// ends of that one are eighths of the axis, or its first or last sixteenth.

module;

#include <optional>

export module morpho.plan.problem.cover;

import morpho.plan.problem;

export namespace morpho::plan {

// Two ranges that a range lies between.
struct Cover {
  // It may wrap round.
  Range outer;
  // Counted from the start of `outer`, and maybe empty. It starts at 0 only if
  // the range starts at index 0.
  Range inner;

  bool operator==(const Cover&) const = default;
};

// For the part of `dimensions[index]`, a transformed axis, that `side` holds.
// Nothing if kernels have that part built in: it is all of the axis, or wraps
// round with no gap that a cover could leave.
std::optional<Cover> CoverOf(const Problem& problem, Side side, int index);

// Whether kernels are given Extent(), as they are for every loop.
bool HasGivenExtent(const Problem& problem, Side side, int index);

// Marks each stride of `problem` that is not 0, one element, or the span of
// whole transformed axes.
void MarkGivenStrides(Problem& problem);

}  // namespace morpho::plan
