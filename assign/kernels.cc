module;

#include <algorithm>
#include <cstdint>
#include <vector>

module morpho.assign.kernels;

namespace morpho::assign {
namespace {

// A relay has a round for each slice, and more while its last passes catch up.
int64_t Rounds(const Sweep& sweep) {
  return sweep.lag == 0 ? 1 : sweep.slices + (sweep.pass_count - 1) * sweep.lag;
}

}  // namespace

std::vector<KernelPasses> KernelsOf(const Schedule& schedule) {
  std::vector<KernelPasses> kernels;
  for (const Sweep& sweep : schedule.sweeps) {
    const int count = sweep.lag > 0 ? sweep.pass_count : 1;
    for (int done = 0; done < sweep.pass_count; done += count) {
      kernels.push_back({sweep, sweep.first_pass + done, count});
    }
  }
  return kernels;
}

int64_t GroupCount(const Schedule& schedule, const KernelPasses& kernel) {
  int64_t groups = 0;
  for (int index = 0; index < kernel.pass_count; ++index) {
    groups += plan::GroupCount(
        schedule.passes[kernel.first_pass + index].kernel, kernel.sweep.slab);
  }
  return groups * Rounds(kernel.sweep);
}

int64_t MaxGroups(const plan::Kernel& kernel, const plan::Target& target) {
  return std::min(target.max_launch_groups,
                  target.max_launch_threads / kernel.threads);
}

std::vector<plan::JointShape> JointShapesFor(const Schedule& schedule,
                                             const KernelPasses& kernel,
                                             const plan::Target& target,
                                             int count) {
  std::vector<plan::Route> routes;
  routes.reserve(kernel.pass_count);
  for (int index = 0; index < kernel.pass_count; ++index) {
    routes.push_back(schedule.passes[kernel.first_pass + index].route);
  }
  std::vector<plan::JointShape> joint_shapes =
      plan::BestJointShapes(routes, target, count);
  if (kernel.sweep.lag == 0) return joint_shapes;
  // A relay cannot be cut into several launches.
  std::erase_if(joint_shapes, [&](const plan::JointShape& joint) {
    double groups = 0;
    for (const plan::Shape& shape : joint.shapes) groups += shape.counts.groups;
    const int64_t most =
        MaxGroups({.threads = joint.shapes.front().counts.threads}, target);
    return groups / static_cast<double>(kernel.sweep.slices) *
               static_cast<double>(Rounds(kernel.sweep)) >
           static_cast<double>(most);
  });
  return joint_shapes;
}

void Adopt(const plan::JointShape& joint, const KernelPasses& kernel,
           const plan::Target& target, Schedule& schedule) {
  for (int index = 0; index < kernel.pass_count; ++index) {
    ScheduledPass& pass = schedule.passes[kernel.first_pass + index];
    pass.shape = joint.shapes[index];
    pass.kernel = plan::MakeKernel(pass.route, pass.shape, target);
  }
  schedule.cycles = 0;
  for (const Sweep& sweep : schedule.sweeps) {
    const double launches = sweep.lag > 0 ? 1
                                          : static_cast<double>(sweep.slices) /
                                                static_cast<double>(sweep.slab);
    for (int index = 0; index < sweep.pass_count; ++index) {
      schedule.cycles +=
          launches * schedule.passes[sweep.first_pass + index].shape.cycles;
    }
  }
}

bool ShapeKernels(Schedule& schedule, const plan::Target& target) {
  for (const KernelPasses& kernel : KernelsOf(schedule)) {
    const std::vector<plan::JointShape> joint_shapes =
        JointShapesFor(schedule, kernel, target, 1);
    if (joint_shapes.empty()) return false;
    Adopt(joint_shapes.front(), kernel, target, schedule);
  }
  return true;
}

Schedule Reshaped(Schedule schedule, const plan::Target& target, int rank) {
  for (const KernelPasses& kernel : KernelsOf(schedule)) {
    const std::vector<plan::JointShape> joint_shapes =
        JointShapesFor(schedule, kernel, target, rank + 1);
    if (!joint_shapes.empty())
      Adopt(joint_shapes.back(), kernel, target, schedule);
  }
  return schedule;
}

}  // namespace morpho::assign
