// From the public description of a transform to the planner's.

module;

#include <cstdint>

#include "absl/status/statusor.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"

export module morpho.api.translation;

import morpho.plan;
import morpho.runtime;

export namespace morpho::api {

// The strategy of a valid problem.
assign::Strategy StrategyOf(const Problem& problem);

// Checks what a description has no place for.
absl::StatusOr<plan::Description> DescriptionOf(const Problem& problem);

// Checks `problem`, and makes it canonical.
absl::StatusOr<plan::Problem> Canonical(const Problem& problem);

// Checks `problem`, but for its layouts, and fills in its defaults.
absl::StatusOr<plan::Convolution> ConvolutionOf(
    const ConvolutionProblem& problem);

// The arguments of an execution on arrays whose elements zero lie these bytes
// after the pointers.
runtime::Arguments ArgumentsOf(const void* input, int64_t input_offset,
                               void* output, int64_t output_offset,
                               const Execution& execution);

// The size of one element on `side` of a valid problem, in one plane.
int ElementBytes(const Problem& problem, plan::Side side);

}  // namespace morpho::api
