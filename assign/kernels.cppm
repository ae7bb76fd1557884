// The kernels of a plan: one for each pass, but one for all passes of a
// pipeline or a relay.

module;

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.assign.kernels;

import morpho.assign.plan;
import morpho.plan;

export namespace morpho::assign {

// The passes of one kernel.
struct KernelPasses {
  Sweep sweep;
  int first_pass = 0;
  int pass_count = 1;

  // Those passes, of a plan that may be const.
  auto in(auto& plan) const {
    return std::span(plan.passes).subspan(first_pass, pass_count);
  }
};

// In the order of their first launches.
std::vector<KernelPasses> KernelsOf(const Plan& plan);

// The workgroups of `kernel` for one slab, or for one launch of a joint one.
int64_t GroupCount(const Plan& plan, const KernelPasses& kernel);

// The most workgroups of `threads` that one launch may have.
int64_t MaxGroups(int threads, const plan::Target& target);

// At most `count` ways to shape the passes of `kernel`, fastest first.
std::vector<plan::JointShape> JointShapesFor(const Plan& plan,
                                             const KernelPasses& kernel,
                                             const plan::Target& target,
                                             int count);

// A joint shape for each kernel of a plan, and its cycles with them.
struct Shaping {
  std::vector<plan::JointShape> kernels;
  bool may_spill = false;
  double cycles = 0;
};

// For each kernel the joint shape of this `rank`, from 0, or its last if it has
// fewer; nothing if one has none.
std::optional<Shaping> ShapingOf(const Plan& plan, const plan::Target& target,
                                 int rank = 0);

// That in which each pass has its plan::ShapeWord() among `words`.
absl::StatusOr<Shaping> ShapingNamed(std::span<const std::string> words,
                                     const Plan& plan,
                                     const plan::Target& target);

// `model`, the shaping of a plan like `plan`, with the counts of that;
// nothing if it does not suit it.
std::optional<Shaping> ShapingLike(Shaping model, const Plan& plan,
                                   const plan::Target& target);

// `plan` with the shapes and the kernels of `shaping`.
Plan Shaped(Plan plan, Shaping shaping, const plan::Target& target);

// Both of those, for a plan that has been shaped for `target` before.
Plan Reshaped(const Plan& plan, const plan::Target& target, int rank);

}  // namespace morpho::assign
