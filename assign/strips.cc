module;

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <vector>

module morpho.assign.strips;

import morpho.assign.cache_blocking;
import morpho.assign.placements;
import morpho.plan;

namespace morpho::assign {
namespace {

// Narrower strips would waste cache lines, and more of them launches.
constexpr int64_t kLeastWidth = 64;
constexpr int64_t kMostStrips = 256;

// Makes `passes` take `width` elements along `axis` as their batch item. False
// if they depend on that axis, or if strips would overwrite each other.
bool Narrow(std::span<PlannedPass> passes, int axis, int64_t width, bool padded,
            bool in_place) {
  const int64_t extent = passes.front().route.pass.extents[axis];
  if (in_place && passes.front().route.layouts.input.strides[axis] !=
                      passes.back().route.layouts.output.strides[axis])
    return false;
  for (size_t index = 0; index < passes.size(); ++index) {
    plan::Route& route = passes[index].route;
    const auto loop = std::ranges::find_if(
        route.pass.loops, [&](const plan::IndexDigit& digit) {
          return digit.dimension == axis && digit.size == extent;
        });
    if (loop == route.pass.loops.end()) return false;
    loop->size = route.pass.extents[axis] = width;
    for (const plan::Side side : plan::kSides) {
      plan::Layout& layout = route.layouts[side];
      if (!IsTemporary(passes[index].buffers[side])) {
        layout.distance = layout.strides[axis] * width;
        layout.given_distance = true;
      } else if (side == plan::Side::kInput) {
        layout = passes[index - 1].route.layouts.output;
      } else {
        layout =
            TemporaryLayout(layout, layout.encoding.scalar, route.pass, padded);
      }
    }
  }
  return true;
}

// The sweeps of `strips`, and of the passes before and after it.
std::vector<Sweep> Around(const Sweep& strips, int pass_count) {
  const int end = strips.first_pass + strips.pass_count;
  std::vector<Sweep> sweeps = {
      {.pass_count = strips.first_pass},
      strips,
      {.first_pass = end, .pass_count = pass_count - end}};
  std::erase_if(sweeps,
                [](const Sweep& sweep) { return sweep.pass_count == 0; });
  return sweeps;
}

}  // namespace

std::optional<Plan> InStrips(const Plan& plain, bool padded) {
  const plan::Problem& problem = plain.problem;
  if (problem.batch.length > 1 || plan::IsFused(problem) || problem.filters ||
      problem.work_limit <= 0)
    return std::nullopt;
  const int pass_count = static_cast<int>(plain.passes.size());
  Sweep strips = {.first_pass = pass_count, .takes_strips = true};
  for (int index = 0; index < pass_count; ++index) {
    if (!IsTemporary(plain.passes[index].buffers.output)) continue;
    strips.first_pass = std::min(strips.first_pass, index);
    strips.pass_count = index + 2 - strips.first_pass;
  }
  const std::vector<int64_t>& extents =
      plain.passes[strips.first_pass].route.pass.extents;
  for (int axis = static_cast<int>(extents.size()) - 1; axis >= 0; --axis) {
    for (strips.slices = plan::DivideUp(plain.work_bytes(), problem.work_limit);
         strips.slices <= std::min(kMostStrips, extents[axis] / kLeastWidth);
         ++strips.slices) {
      if (extents[axis] % strips.slices != 0) continue;
      strips.dimension = axis;
      Plan plan = plain;
      if (!Narrow(std::span(plan.passes)
                      .subspan(strips.first_pass, strips.pass_count),
                  axis, extents[axis] / strips.slices, padded,
                  problem.in_place))
        break;
      std::ranges::transform(ItemBytes(plan), strips.slot_bytes.begin(),
                             [](int64_t bytes) {
                               return plan::RoundUp(bytes, kTemporaryAlignment);
                             });
      plan.temporary_bytes = strips.slot_bytes;
      plan.sweeps = Around(strips, pass_count);
      if (plan.work_bytes() <= problem.work_limit) return plan;
    }
  }
  return std::nullopt;
}

}  // namespace morpho::assign
