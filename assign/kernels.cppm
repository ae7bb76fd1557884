// The kernels of a schedule: one for each pass, but one in all for a relay.

module;

#include <cstdint>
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
};

// In the order of their first launches.
std::vector<KernelPasses> KernelsOf(const Schedule& schedule);

// The workgroups of `kernel` for one slab, or for all of a relay.
int64_t GroupCount(const Schedule& schedule, const KernelPasses& kernel);

// The most workgroups of `kernel` that one launch may have.
int64_t MaxGroups(const plan::Kernel& kernel, const plan::Target& target);

// At most `count` ways to shape the passes of `kernel`, fastest first.
std::vector<plan::JointShape> JointShapesFor(const Schedule& schedule,
                                             const KernelPasses& kernel,
                                             const plan::Target& target,
                                             int count);

// Shapes the passes of `kernel` as `joint`, one of JointShapesFor(), and
// updates the schedule's cycles.
void Adopt(const plan::JointShape& joint, const KernelPasses& kernel,
           const plan::Target& target, Schedule& schedule);

// Gives each pass its fastest kernel. False if one does not fit the target.
bool ShapeKernels(Schedule& schedule, const plan::Target& target);

// `schedule` with each kernel shaped as the joint shape of this `rank`, from 0,
// or as its last one if it has fewer.
Schedule Reshaped(Schedule schedule, const plan::Target& target, int rank);

}  // namespace morpho::assign
