// Checks and times several plans for each of some problems.

module;

#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "morpho/fft.h"

export module morpho.calibration.sampling;

import morpho.assign;
import morpho.plan;
import morpho.runtime;

export namespace morpho::calibration {

struct Sample {
  assign::Plan plan;
  // Those of each kernel, and of an execution.
  std::vector<double> kernel_seconds = {};
  double seconds = 0;
};

// Out of place, with inputs of about `bytes`.
std::vector<Problem> RandomProblems(int count, uint32_t seed, int64_t bytes);

// The best that `target` expects, the best in each other form of sweep, and
// some other shapes.
std::vector<assign::Plan> RivalsFor(const plan::Problem& problem,
                                    const plan::Target& target);

// For each of `problems` that fits the device, the samples of what `propose`
// gives for it. A wrong result gives DataLoss.
absl::StatusOr<std::vector<std::vector<Sample>>> TimePlans(
    runtime::Device& device, std::span<const Problem> problems,
    absl::FunctionRef<std::vector<assign::Plan>(const plan::Problem&)> propose);

}  // namespace morpho::calibration
