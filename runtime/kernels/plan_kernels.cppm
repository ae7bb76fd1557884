// The kernels that the planner's passes run.

module;

#include <memory>

#include "absl/status/statusor.h"

export module morpho.runtime.kernels.plan_kernels;

export import morpho.runtime.kernels.entries;
export import morpho.runtime.kernels.loading;
import morpho.assign;
import morpho.graph.planning.schedule;
import morpho.plan;

export namespace morpho::runtime {

// How a plan's kernels differ from the usual ones.
struct Variant {
  // Whether its arrays are aligned only as their real numbers are.
  bool unaligned = false;
  // As for GenerateEntries().
  PassGenerator generate = nullptr;
};

// Gives `plan` kernels that use no scratch memory, if `target` shuns that.
// A kernel that does is given fewer waves, then other shapes, then convolutions
// for its large primes, and last other passes that need no more work memory.
// With a callback, whose own needs are not known, or if all of those spill,
// nothing changes. The kernels need not be compiled again while the result is
// held.
absl::StatusOr<std::shared_ptr<const void>> Unspill(
    assign::Plan& plan, const plan::Target& target,
    const Variant& variant = {});

// The verified kernels of `pass`, which is planned. Only if it `compiles` them
// are they kept from spilling.
absl::StatusOr<Kernels> PlannedKernels(const graph::Schedule& schedule,
                                       const graph::Pass& pass,
                                       const plan::Target& target, Needs needs,
                                       bool compiles);

}  // namespace morpho::runtime
