// The kernels of a schedule: one for each pass, but one for all passes of a
// pipeline or a relay.

module;

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

export module morpho.assign.kernels;

import morpho.assign.schedule;
import morpho.plan;

export namespace morpho::assign {

// The passes of one kernel.
struct KernelPasses {
  Sweep sweep;
  int first_pass = 0;
  int pass_count = 1;

  // Those passes, of a schedule that may be const.
  auto in(auto& schedule) const {
    return std::span(schedule.passes).subspan(first_pass, pass_count);
  }
};

// In the order of their first launches.
std::vector<KernelPasses> KernelsOf(const Schedule& schedule);

// The workgroups of `kernel` for one slab, or for one launch of a joint one.
int64_t GroupCount(const Schedule& schedule, const KernelPasses& kernel);

// The most workgroups of `threads` that one launch may have.
int64_t MaxGroups(int threads, const plan::Target& target);

// At most `count` ways to shape the passes of `kernel`, fastest first. `words`,
// unless it is empty, has the plan::ShapeWord() of each pass of the schedule.
std::vector<plan::JointShape> JointShapesFor(
    const Schedule& schedule, const KernelPasses& kernel,
    const plan::Target& target, int count,
    std::span<const std::string> words = {});

// A joint shape for each kernel of a schedule, and its cycles with them.
struct Shaping {
  std::vector<plan::JointShape> kernels;
  bool may_spill = false;
  double cycles = 0;
};

// For each kernel the joint shape of this `rank`, from 0, or its last if it has
// fewer; nothing if one has none.
std::optional<Shaping> ShapingOf(const Schedule& schedule,
                                 const plan::Target& target, int rank = 0,
                                 std::span<const std::string> words = {});

// `model`, the shaping of a schedule like `schedule`, with the counts of that;
// nothing if it does not suit it.
std::optional<Shaping> ShapingLike(Shaping model, const Schedule& schedule,
                                   const plan::Target& target);

// `schedule` with the shapes and the kernels of `shaping`.
Schedule Shaped(Schedule schedule, Shaping shaping, const plan::Target& target);

// Both of those, for a schedule that has been shaped for `target` before.
Schedule Reshaped(const Schedule& schedule, const plan::Target& target,
                  int rank);

}  // namespace morpho::assign
