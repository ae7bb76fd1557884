module;

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <vector>

module morpho.plan.bricks.journey;

namespace morpho::plan {
namespace {

bool Transforms(const Phase& phase, int axis) {
  return std::ranges::count(phase.axes, axis) > 0;
}

// The last transform applies the scale. But what is stored in 16 bits between
// phases could overflow, so there each takes its share.
double ScaleOf(const Field& field, const std::vector<Phase>& phases,
               int phase) {
  const bool last =
      std::all_of(phases.begin() + phase + 1, phases.end(),
                  [](const Phase& later) { return later.axes.empty(); });
  const auto points = [&](const std::vector<int>& axes) {
    double logarithm = 0;
    for (const int axis : axes) logarithm += std::log(field.whole.shape[axis]);
    return logarithm;
  };
  if (Bytes(field.whole.scalar) > 2 || points(field.whole.axes) == 0)
    return last ? field.scale : 1;
  const double share =
      std::pow(std::abs(field.scale),
               points(phases[phase].axes) / points(field.whole.axes));
  return last ? std::copysign(share, field.scale) : share;
}

}  // namespace

bool Journey::IsRealAfter(int count) const {
  const bool crossed = std::any_of(
      phases.begin(), phases.begin() + count,
      [&](const Phase& phase) { return Transforms(phase, field.halved()); });
  return IsReal(field.whole.kind, crossed ? Side::kOutput : Side::kInput);
}

int Journey::ElementBytesAfter(int count) const {
  return Bytes(field.whole.scalar) * (IsRealAfter(count) ? 1 : 2);
}

Cuboid Journey::BoxOf(int phase, const Brick& brick, int count) const {
  Cuboid box = brick.box;
  const int halved = field.halved();
  if (Transforms(phases[phase], halved))
    box.upper[halved] = field.Shape(IsRealAfter(count))[halved];
  return box;
}

View Journey::ViewOf(Side side, const Brick& brick) const {
  const bool real = IsReal(field.whole.kind, side);
  View view = {brick.box,
               {side == Side::kInput ? Store::kInput : Store::kOutput,
                brick.owner.device, brick.index},
               brick.strides,
               Bytes(field.whole.scalar) * (real ? 1 : 2)};
  if (!view.strides.empty()) return view;
  Extents room = brick.box.extents();
  const int halved = field.halved();
  if (real && field.whole.in_place && room[halved] == field.whole.shape[halved])
    room[halved] = 2 * (room[halved] / 2 + 1);
  view.strides = PackedStrides(room);
  return view;
}

Local Journey::TransformOf(int phase, const View& from, const View& to) const {
  const Kind kind = Transforms(phases[phase], field.halved()) ? field.whole.kind
                                                              : Kind::kComplex;
  return {
      .description =
          {.kind = kind,
           .scalar = field.whole.scalar,
           .shape = (kind == Kind::kComplexToReal ? to : from).box.extents(),
           .axes = phases[phase].axes,
           .input_strides = from.strides,
           .output_strides = to.strides,
           .may_destroy_input = from.place.store != Store::kInput ||
                                field.whole.may_destroy_input},
      .from = from.place,
      .to = to.place,
      .scale = ScaleOf(field, phases, phase)};
}

}  // namespace morpho::plan
