// From a description to its problem.
module;

#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.plan.problem.canonical;

import morpho.plan.problem;

export namespace morpho::plan {

// An error, which calls it `name`, unless kernels for numbers stored as
// `scalar` hold `factor` to within a rounding.
absl::Status CheckFactor(std::string_view name, double factor, Scalar scalar);

// The `named` axes of an array of `rank` as indices from 0, in their order; all
// if none is named.
absl::StatusOr<std::vector<int>> TransformedAxes(std::span<const int> named,
                                                 int rank);
absl::StatusOr<std::vector<int>> TransformedAxes(
    const Description& description);

// For each dimension of a problem and then for its batch, the axes of its
// description that it counts, fastest first.
using DimensionAxes = std::vector<std::vector<int>>;

// Checks `description`; an error names the axis and the cause.
absl::StatusOr<Problem> MakeProblem(const Description& description,
                                    DimensionAxes* counted = nullptr);

// Whether it asks for more than a Fourier transform of whole arrays of one
// precision.
bool IsFused(const Description& description);
bool IsFused(const Problem& problem);

}  // namespace morpho::plan
