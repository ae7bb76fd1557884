// The norm of a file's transform.

module;

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "morpho/fft.h"

export module morpho.command.norms;

import morpho.plan;

export namespace morpho::command {

// The scale of `problem` under `norm`, as for plan::ScaleOf().
absl::StatusOr<double> ScaleOf(const Problem& problem, std::string_view norm);

// Weights the ends of the axes of `numbers`, the array on `side` of `problem`,
// so that its cosines and sines under "ortho" are orthogonal. Its layout has a
// shape and strides.
void Orthogonalise(const Problem& problem, plan::Side side,
                   std::string& numbers);

}  // namespace morpho::command
