// NumPy's and SciPy's three ways to normalise a transform.

module;

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"

export module morpho.plan.problem.norms;

import morpho.plan.problem;

export namespace morpho::plan {

// What a transform of `length` in `basis` and its inverse together multiply by.
double PeriodOf(Basis basis, int64_t length);

// The scale of a transform of that `period` under `norm`: "backward" or
// "forward" for the direction that is divided by it, or "ortho" for both, by
// its root.
absl::StatusOr<double> ScaleOf(std::string_view norm, bool inverse,
                               double period);

// The weights that make cosines or sines orthogonal.
PerSide<EndWeights> OrthogonalWeights(Basis basis);

}  // namespace morpho::plan
