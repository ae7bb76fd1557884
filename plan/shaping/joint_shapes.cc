module;

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

module morpho.plan.shaping.joint_shapes;

import morpho.plan.cost.counter;

namespace morpho::plan {
namespace {

// Enough for every pair of threads and occupancy that a pass is likely to
// share.
constexpr int kShapesOfAPass = 48;

}  // namespace

std::vector<JointChoice> JointChoices(
    std::span<const std::vector<Counts>> passes, JointCycles cycles,
    const Target& target) {
  std::map<std::pair<int, int>, const Counts*> bounds;
  for (const std::vector<Counts>& shapes : passes) {
    for (const Counts& shape : shapes)
      bounds.emplace(std::pair(shape.threads, Occupancy(shape, target)),
                     &shape);
  }
  std::vector<JointChoice> choices;
  for (const auto& [bound, needs] : bounds) {
    const auto [threads, occupancy] = bound;
    JointChoice choice = {{}, {.threads = threads}};
    for (const std::vector<Counts>& shapes : passes) {
      const Counts* shape = nullptr;
      double least = INFINITY;
      for (const Counts& each : shapes) {
        if (each.threads != threads || Occupancy(each, target) < occupancy)
          continue;
        const double time =
            cycles(static_cast<int>(&shapes - passes.data()),
                   static_cast<int>(&each - shapes.data()), *needs);
        if (time < std::exchange(least, std::min(least, time))) shape = &each;
      }
      if (shape == nullptr) break;
      choice.shapes.push_back(static_cast<int>(shape - shapes.data()));
      choice.needs.registers =
          std::max(choice.needs.registers, shape->registers);
      choice.needs.lds_bytes =
          std::max(choice.needs.lds_bytes, shape->lds_bytes);
    }
    // One that leaves more room comes up under that bound.
    if (choice.shapes.size() == passes.size() &&
        Occupancy(choice.needs, target) == occupancy)
      choices.push_back(std::move(choice));
  }
  return choices;
}

JointShape Joined(std::vector<Shape> shapes, const Target& target) {
  Counts needs = shapes.front().counts;
  for (const Shape& shape : shapes) {
    if (shape.counts.threads != needs.threads) return {{}, INFINITY};
    needs.registers = std::max(needs.registers, shape.counts.registers);
    needs.lds_bytes = std::max(needs.lds_bytes, shape.counts.lds_bytes);
  }
  JointShape joint = {std::move(shapes)};
  for (Shape& shape : joint.shapes) {
    shape.counts.registers = needs.registers;
    shape.counts.lds_bytes = needs.lds_bytes;
    shape.cycles = Cycles(shape.counts, target);
    joint.cycles += shape.cycles;
  }
  return joint;
}

std::vector<JointShape> BestJointShapes(std::span<const Route> routes,
                                        const Target& target, int count) {
  std::vector<JointShape> joint_shapes;
  if (routes.size() == 1) {
    for (const Shape& shape : BestShapes(routes.front(), target, count)) {
      joint_shapes.push_back({{shape}, shape.cycles});
    }
    return joint_shapes;
  }
  std::vector<std::vector<Shape>> passes;
  std::vector<std::vector<Counts>> needs;
  for (const Route& route : routes) {
    passes.push_back(BestShapes(route, target, kShapesOfAPass));
    std::ranges::transform(passes.back(),
                           std::back_inserter(needs.emplace_back()),
                           &Shape::counts);
  }
  const auto alone = [&](int pass, int shape, const Counts&) {
    return passes[pass][shape].cycles;
  };
  for (const JointChoice& choice : JointChoices(needs, alone, target)) {
    std::vector<Shape> shapes;
    shapes.reserve(passes.size());
    for (const int index : choice.shapes)
      shapes.push_back(passes[shapes.size()][index]);
    joint_shapes.push_back(Joined(std::move(shapes), target));
  }
  std::ranges::stable_sort(joint_shapes, {}, &JointShape::cycles);
  joint_shapes.resize(std::min<size_t>(joint_shapes.size(), count));
  return joint_shapes;
}

std::vector<Kernel> MakeKernels(std::span<const Route> routes,
                                JointShape& joint, const Target& target) {
  std::vector<Kernel> kernels;
  int lds_bytes = 0;
  for (Shape& shape : joint.shapes) {
    const Kernel& kernel =
        kernels.emplace_back(MakeKernel(routes[kernels.size()], shape, target));
    shape.counts.barriers = BarriersOf(kernel);
    lds_bytes = std::max(lds_bytes, kernel.lds.bytes);
  }
  for (Shape& shape : joint.shapes)
    shape.counts.lds_bytes =
        lds_bytes + (shape.counts.relayed() ? kRelayLdsBytes : 0);
  return kernels;
}

}  // namespace morpho::plan
