module;

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.assign.kernels;

namespace morpho::assign {
namespace {

std::vector<plan::Route> RoutesOf(const Plan& plan,
                                  const KernelPasses& kernel) {
  std::vector<plan::Route> routes;
  for (const PlannedPass& pass : kernel.in(plan)) routes.push_back(pass.route);
  return routes;
}

// A joint kernel's launch cannot be cut into several.
bool FitsLaunch(const plan::JointShape& joint, const Sweep& sweep,
                const plan::Target& target) {
  if (!sweep.joint()) return true;
  double groups = 0;
  for (const plan::Shape& shape : joint.shapes) groups += shape.counts.groups;
  const int64_t most = MaxGroups(joint.shapes.front().counts.threads, target);
  return groups / static_cast<double>(sweep.slices) *
             static_cast<double>(sweep.rounds_of_launch()) <=
         static_cast<double>(most);
}

}  // namespace

std::vector<KernelPasses> KernelsOf(const Plan& plan) {
  std::vector<KernelPasses> kernels;
  for (const Sweep& sweep : plan.sweeps) {
    const int count = sweep.joint() ? sweep.pass_count : 1;
    for (int done = 0; done < sweep.pass_count; done += count) {
      kernels.push_back({sweep, sweep.first_pass + done, count});
    }
  }
  return kernels;
}

int64_t GroupCount(const Plan& plan, const KernelPasses& kernel) {
  int64_t groups = 0;
  for (const PlannedPass& pass : kernel.in(plan))
    groups += plan::GroupCount(pass.kernel, kernel.sweep.slab);
  return groups * kernel.sweep.rounds_of_launch();
}

int64_t MaxGroups(int threads, const plan::Target& target) {
  return std::min(target.max_launch_groups,
                  target.max_launch_threads / threads);
}

std::vector<plan::JointShape> JointShapesFor(const Plan& plan,
                                             const KernelPasses& kernel,
                                             const plan::Target& target,
                                             int count) {
  std::vector<plan::JointShape> joint_shapes =
      plan::BestJointShapes(RoutesOf(plan, kernel), target, count);
  std::erase_if(joint_shapes, [&](const plan::JointShape& joint) {
    return !FitsLaunch(joint, kernel.sweep, target);
  });
  return joint_shapes;
}

std::optional<Shaping> ShapingOf(const Plan& plan, const plan::Target& target,
                                 int rank) {
  Shaping shaping;
  for (const KernelPasses& kernel : KernelsOf(plan)) {
    std::vector<plan::JointShape> best =
        JointShapesFor(plan, kernel, target, rank + 1);
    if (best.empty()) return std::nullopt;
    shaping.cycles += kernel.sweep.repeats() * best.back().cycles;
    shaping.may_spill |=
        plan::MaySpill(best.back().shapes.front().counts, target);
    shaping.kernels.push_back(std::move(best.back()));
  }
  return shaping;
}

absl::StatusOr<Shaping> ShapingNamed(std::span<const std::string> words,
                                     const Plan& plan,
                                     const plan::Target& target) {
  if (words.size() != plan.passes.size())
    return Invalid("it has ", words.size(), " shapes for ", plan.passes.size(),
                   " passes");
  Shaping shaping;
  auto word = words.begin();
  for (const KernelPasses& kernel : KernelsOf(plan)) {
    std::vector<plan::Shape> shapes;
    for (const PlannedPass& pass : kernel.in(plan)) {
      MORPHO_ASSIGN_OR_RETURN(shapes.emplace_back(),
                              plan::ShapeNamed(*word++, pass.route, target));
    }
    const plan::JointShape& joint =
        shaping.kernels.emplace_back(plan::Joined(std::move(shapes), target));
    if (std::isinf(joint.cycles) || !FitsLaunch(joint, kernel.sweep, target))
      return Invalid("the passes of its sweep do not fit one kernel");
    shaping.cycles += kernel.sweep.repeats() * joint.cycles;
  }
  return shaping;
}

std::optional<Shaping> ShapingLike(Shaping model, const Plan& plan,
                                   const plan::Target& target) {
  model.cycles = 0;
  auto joint = model.kernels.begin();
  for (const KernelPasses& kernel : KernelsOf(plan)) {
    joint->cycles = 0;
    for (int index = 0; index < kernel.pass_count; ++index) {
      std::optional<plan::Shape> shape = plan::ShapeLike(
          joint->shapes[index], kernel.in(plan)[index].route, target);
      if (!shape) return std::nullopt;
      joint->cycles += shape->cycles;
      joint->shapes[index] = *std::move(shape);
    }
    if (!FitsLaunch(*joint, kernel.sweep, target)) return std::nullopt;
    model.cycles += kernel.sweep.repeats() * joint++->cycles;
  }
  return model;
}

Plan Shaped(Plan plan, Shaping shaping, const plan::Target& target) {
  assert(shaping.kernels.size() == KernelsOf(plan).size());
  auto joint = shaping.kernels.begin();
  for (const KernelPasses& kernel : KernelsOf(plan)) {
    std::vector<plan::Kernel> kernels =
        plan::MakeKernels(RoutesOf(plan, kernel), *joint, target);
    for (int index = 0; index < kernel.pass_count; ++index) {
      kernel.in(plan)[index].shape = std::move(joint->shapes[index]);
      kernel.in(plan)[index].kernel = std::move(kernels[index]);
    }
    ++joint;
  }
  plan.cycles = shaping.cycles;
  return plan;
}

Plan Reshaped(const Plan& plan, const plan::Target& target, int rank) {
  return Shaped(plan, ShapingOf(plan, target, rank).value(), target);
}

}  // namespace morpho::assign
