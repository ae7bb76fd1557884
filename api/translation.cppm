// From the public description of a transform to the planner's.

module;

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"
#include "morpho/group.h"

export module morpho.api.translation;

import morpho.plan;
import morpho.runtime;

export namespace morpho::api {

// Whether an axis that is not transformed has length 0, so that there is
// nothing to do.
bool IsEmptyBatch(std::span<const int64_t> shape, std::span<const int> axes);

// `problem` with length 1 for 0 along such axes, and then with packed arrays,
// so that the rest of it can be checked.
Problem WithOneItem(Problem problem);
ConvolutionProblem WithOneItem(ConvolutionProblem problem);

// An error unless kernels of `precision` can multiply by `scale` to within a
// rounding.
absl::Status CheckScale(double scale, Precision precision);

// The strategy of a valid problem.
assign::Strategy StrategyOf(const Problem& problem);

// Checks what a description has no place for.
absl::StatusOr<plan::Description> DescriptionOf(const Problem& problem);

// Checks `problem`, and makes it canonical.
absl::StatusOr<plan::Problem> Canonical(const Problem& problem);

// Checks `problem`, but for its layouts, and fills in its defaults.
absl::StatusOr<plan::Convolution> ConvolutionOf(
    const ConvolutionProblem& problem);

// Checks the same of a problem whose batch may be empty.
absl::StatusOr<std::vector<int64_t>> OutputShapeOf(
    const ConvolutionProblem& problem);

// SciPy's "same" has the signal's shape along every axis, so of the filters
// that one signal meets it keeps the middle one. Returns the offset of that in
// `problem`, which has its filter's shape and strides.
int64_t KeepMiddleFilters(ConvolutionProblem& problem);

// Checks `problem`, and places its members.
absl::StatusOr<plan::Group> GroupOf(const GroupProblem& problem);

// The arguments of an execution on arrays whose elements zero lie these bytes
// after the pointers.
runtime::Arguments ArgumentsOf(const void* input, int64_t input_offset,
                               void* output, int64_t output_offset,
                               const Execution& execution);

// The size of one element on `side` of a valid problem, in one plane.
int ElementBytes(const Problem& problem, plan::Side side);

}  // namespace morpho::api
