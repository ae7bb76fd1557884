module;

#include <algorithm>
#include <span>

module morpho.plan.bricks.draft;

namespace morpho::plan {
namespace {

bool Transforms(const Phase& phase, int axis) {
  return std::ranges::count(phase.axes, axis) > 0;
}

bool AnyTransforms(std::span<const Phase> phases) {
  return std::ranges::any_of(
      phases, [](const Phase& phase) { return !phase.axes.empty(); });
}

}  // namespace

bool ItineraryDraft::IsRealAfter(int count) const {
  const bool crossed = std::any_of(
      phases.begin(), phases.begin() + count,
      [&](const Phase& phase) { return Transforms(phase, field.halved()); });
  return IsReal(field.whole.kind, crossed ? Side::kOutput : Side::kInput);
}

Scalar ItineraryDraft::ScalarAfter(int count) const {
  const bool between = AnyTransforms(std::span(phases).first(count)) &&
                       AnyTransforms(std::span(phases).subspan(count));
  return between ? Arithmetic(field.whole.scalar) : field.whole.scalar;
}

int ItineraryDraft::ElementBytesAfter(int count) const {
  return Bytes(ScalarAfter(count)) * (IsRealAfter(count) ? 1 : 2);
}

Cuboid ItineraryDraft::BoxOf(int phase, const Brick& brick, int count) const {
  Cuboid box = brick.box;
  const int halved = field.halved();
  if (Transforms(phases[phase], halved))
    box.upper[halved] = field.Shape(IsRealAfter(count))[halved];
  return box;
}

View ItineraryDraft::ViewOf(Side side, const Brick& brick) const {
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

Local ItineraryDraft::TransformOf(int phase, const View& from,
                                  const View& to) const {
  const Kind kind = Transforms(phases[phase], field.halved()) ? field.whole.kind
                                                              : Kind::kComplex;
  return {
      .description =
          {.kind = kind,
           .scalar = ScalarAfter(phase + 1),
           .shape = (kind == Kind::kComplexToReal ? to : from).box.extents(),
           .axes = phases[phase].axes,
           .strides = {from.strides, to.strides},
           .may_destroy_input = from.place.store != Store::kInput ||
                                field.whole.may_destroy_input,
           .input_scalar = ScalarAfter(phase)},
      .from = from.place,
      .to = to.place,
      .scale = AnyTransforms(std::span(phases).subspan(phase + 1))
                   ? 1
                   : field.scale};
}

}  // namespace morpho::plan
