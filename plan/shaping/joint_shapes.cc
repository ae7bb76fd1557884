module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

module morpho.plan.shaping.joint_shapes;

import morpho.plan.cost;
import morpho.plan.cost.counter;

namespace morpho::plan {
namespace {

// Enough for every pair of threads and occupancy that a pass is likely to
// share.
constexpr int kShapesOfAPass = 48;

// The fastest shapes with `threads` that leave a unit room for `occupancy`
// workgroups, each charged with what the greediest of them takes.
std::optional<JointShape> JointShapeWithin(
    const std::vector<std::vector<Shape>>& passes, int threads, int occupancy,
    const Target& target) {
  JointShape joint;
  int registers = 0;
  int64_t lds_bytes = 0;
  for (const std::vector<Shape>& shapes : passes) {
    const auto shape = std::ranges::find_if(shapes, [&](const Shape& each) {
      return each.counts.threads == threads &&
             Occupancy(each.counts, target) >= occupancy;
    });
    if (shape == shapes.end()) return std::nullopt;
    joint.shapes.push_back(*shape);
    registers = std::max(registers, shape->counts.registers);
    lds_bytes = std::max(lds_bytes, shape->counts.lds_bytes);
  }
  for (Shape& shape : joint.shapes) {
    shape.counts.registers = registers;
    shape.counts.lds_bytes = lds_bytes;
    shape.cycles = Cycles(shape.counts, target);
    joint.cycles += shape.cycles;
  }
  return joint;
}

}  // namespace

std::vector<JointShape> BestJointShapes(std::span<const Route> routes,
                                        const Target& target, int count,
                                        std::span<const std::string> words) {
  const auto word_of = [&](size_t pass) {
    return words.empty() ? std::string_view() : words[pass];
  };
  std::vector<JointShape> joint_shapes;
  if (routes.size() == 1) {
    for (const Shape& shape :
         BestShapes(routes.front(), target, count, word_of(0))) {
      joint_shapes.push_back({{shape}, shape.cycles});
    }
    return joint_shapes;
  }
  std::vector<std::vector<Shape>> passes;
  std::set<std::pair<int, int>> bounds;
  for (const Route& route : routes) {
    for (const Shape& shape : passes.emplace_back(BestShapes(
             route, target, kShapesOfAPass, word_of(passes.size())))) {
      bounds.emplace(shape.counts.threads, Occupancy(shape.counts, target));
    }
  }
  for (const auto& [threads, occupancy] : bounds) {
    std::optional<JointShape> joint =
        JointShapeWithin(passes, threads, occupancy, target);
    // A joint shape that leaves more room comes up under that bound.
    if (joint && Occupancy(joint->shapes.front().counts, target) == occupancy) {
      joint_shapes.push_back(*std::move(joint));
    }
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
