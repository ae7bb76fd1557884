// The non-uniform FFT against direct sums.

module;

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "morpho/nufft.h"

export module morpho.check.nufft_checks;

import morpho.check.trial;
import morpho.runtime;

export namespace morpho::check {

// The greater error of `problem` and its adjoint, at some of their results, for
// `count` seeded points of which half are crowded. Its data must be complex.
absl::StatusOr<Finding> TryNufft(runtime::Device& device,
                                 const NufftProblem& problem, int64_t count);

std::vector<Check> NufftChecks(runtime::Device& device, bool quick);

}  // namespace morpho::check
