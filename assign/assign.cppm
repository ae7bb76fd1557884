// Chooses a plan tree, and a buffer, a layout and a kernel for each pass.
// Nothing here touches a device.

module;

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.assign;

export import morpho.assign.kernels;
export import morpho.assign.plan;
import morpho.plan;

export namespace morpho::assign {

// The best plan of the size class of `problem` on `target`, so that all of
// a class share their kernels. Where that is past its limit on work memory, or
// does not suit it, `problem` is planned by itself.
absl::StatusOr<Plan> Assign(const plan::Problem& problem,
                            const plan::Target& target, Strategy strategy);

// Plans for different trees and sweeps, the best first. Those predicted to
// take over `slack` times as long as the best are left out.
std::vector<Plan> Plans(const plan::Problem& problem,
                        const plan::Target& target, Strategy strategy,
                        double slack);

// The cycles of the best plan, without making its kernels; infinite if
// there is none.
double CyclesOf(const plan::Problem& problem, const plan::Target& target,
                Strategy strategy);

// The PlainDrafts() of plan::CandidatesFor() those `wanted` passes.
std::vector<Plan> Placed(const plan::Problem& problem,
                         const plan::Target& target, Strategy strategy,
                         std::span<const int64_t> wanted);

}  // namespace morpho::assign
