module;

#include <algorithm>
#include <memory>
#include <span>
#include <utility>

module morpho.plan.bricks.draft;

namespace morpho::plan {
namespace {

bool Transforms(const Phase& phase, int axis) {
  return std::ranges::count(phase.axes, axis) > 0;
}

bool AnyComputes(std::span<const Phase> phases) {
  return std::ranges::any_of(phases, &Phase::computes);
}

// Gives `local` the lengths of the transform `whole` along its axes, of which
// its arrays hold only `extents`.
void PadAndCrop(const Description& whole, PerSide<Extents> extents,
                Description& local) {
  for (const Side side : kSides) {
    if (whole.firsts[side].empty()) continue;
    local.firsts[side].resize(local.shape.size());
    for (const int axis : local.axes)
      local.firsts[side][axis] = whole.firsts[side][axis];
  }
  for (const int axis : local.axes) local.shape[axis] = whole.shape[axis];
  local.stored_shapes = std::move(extents);
}

}  // namespace

const Contents& ItineraryDraft::FormAfter(int count) const {
  return count == 0 ? phases.front().forms.input
                    : phases[count - 1].forms.output;
}

Scalar ItineraryDraft::ScalarAfter(int count) const {
  const bool between = AnyComputes(std::span(phases).first(count)) &&
                       AnyComputes(std::span(phases).subspan(count));
  return between ? Arithmetic(field.whole.scalar) : field.whole.scalar;
}

int ItineraryDraft::ElementBytesAfter(int count) const {
  return Bytes(ScalarAfter(count)) * (FormAfter(count).real ? 1 : 2);
}

Cuboid ItineraryDraft::BoxOf(int phase, const Brick& brick, int count) const {
  Cuboid box = brick.box;
  for (const int axis : phases[phase].axes)
    box.upper[axis] = FormAfter(count).shape[axis];
  return box;
}

View ItineraryDraft::ViewOf(Store store, const Brick& brick) const {
  const bool signal = store == Store::kInput || field.filter;
  const bool real =
      store == Store::kSpectrum
          ? field.filter.value().real
          : IsReal(field.whole.kind, signal ? Side::kInput : Side::kOutput);
  View view = {brick.box,
               {store, brick.owner.device, brick.index},
               brick.strides,
               Bytes(field.whole.scalar) * (real ? 1 : 2)};
  if (!view.strides.empty()) return view;
  Extents room = brick.box.extents();
  const int halved = field.halved();
  if (real && store != Store::kSpectrum && field.whole.in_place &&
      room[halved] == field.whole.shape[halved])
    room[halved] = 2 * (room[halved] / 2 + 1);
  view.strides = PackedStrides(room);
  return view;
}

Local ItineraryDraft::TransformOf(int number, const Brick& brick,
                                  const View& from, const View& to) const {
  const Phase& phase = phases[number];
  const Description whole =
      phase.returns ? InverseOf(field.whole) : field.whole;
  Local local = {
      .description = {.kind = Transforms(phase, field.halved())
                                  ? whole.kind
                                  : Kind::kComplex,
                      .scalar = ScalarAfter(number + 1),
                      .shape = from.box.extents(),
                      .axes = phase.axes,
                      .strides = {from.strides, to.strides},
                      .may_destroy_input = from.place.store != Store::kInput ||
                                           whole.may_destroy_input,
                      .input_scalar = ScalarAfter(number)},
      .from = from.place,
      .to = to.place,
      .scale =
          AnyComputes(std::span(phases).subspan(number + 1)) ? 1 : field.scale,
      .returns = phase.returns};
  Cuboid transformed = to.box;
  if (phase.filters) {
    for (const int axis : phase.axes)
      transformed.upper[axis] = brick.box.upper[axis];
    const View part = ViewOf(Store::kSpectrum, brick).Part(transformed);
    local.spectrum = std::make_shared<Spectrum>(
        part.place, part.strides, whole.scalar, field.filter.value().real);
  }
  PadAndCrop(whole, {from.box.extents(), transformed.extents()},
             local.description);
  return local;
}

}  // namespace morpho::plan
