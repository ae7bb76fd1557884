module;

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/numeric/int128.h"

module morpho.plan.bricks.phases;

import morpho.plan.bricks.splitting;

namespace morpho::plan {
namespace {

// How much more than an even share a device may get for the sake of fewer
// messages.
constexpr double kImbalance = 1.25;

using Axes = std::vector<int>;

bool Has(const Axes& axes, int axis) {
  return std::ranges::count(axes, axis) > 0;
}

Bricks Occupied(Bricks bricks) {
  std::erase_if(bricks,
                [](const Brick& brick) { return brick.box.volume() == 0; });
  return bricks;
}

Axes Others(const Extents& shape, const Axes& axes) {
  Axes others;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (!Has(axes, axis)) others.push_back(axis);
  }
  return others;
}

// Moves the axes of `left` that `bricks` hold whole, but for `kept`, to the
// result.
Axes TakeWhole(const Bricks& bricks, int kept, Axes& left) {
  Axes taken;
  std::erase_if(left, [&](int axis) {
    if (axis == kept || Cut(bricks, axis)) return false;
    taken.push_back(axis);
    return true;
  });
  return taken;
}

// Moves the first axis of `left` to the result, and as many more as leave a
// line for each of `owners`.
Axes TakeGroup(const Extents& shape, int64_t owners, Axes& left) {
  Axes group;
  int64_t lines = Product(shape);
  std::erase_if(left, [&](int axis) {
    if (!group.empty() && lines / shape[axis] < owners) return false;
    lines /= shape[axis];
    group.push_back(axis);
    return true;
  });
  return group;
}

int64_t LargestShare(const Bricks& bricks) {
  std::map<Owner, int64_t> shares;
  int64_t largest = 0;
  for (const Brick& brick : bricks)
    largest = std::max(largest, shares[brick.owner] += brick.box.volume());
  return largest;
}

// `bricks`, with their cuts of each axis of `group` moved to an axis that they
// hold whole. The other cuts stay, so a pencil exchanges only with those of its
// row.
std::optional<Bricks> Turned(Bricks bricks, const Axes& group,
                             const Extents& shape) {
  for (const int axis : group) {
    if (!Cut(bricks, axis)) continue;
    Axes free = Others(shape, group);
    std::erase_if(free, [&](int other) { return Cut(bricks, other); });
    if (free.empty()) return std::nullopt;
    int64_t length = 0;
    for (const Brick& brick : bricks)
      length = std::max(length, brick.box.upper[axis]);
    const int heir = std::ranges::max(
        free, {}, [&](int other) { return std::min(shape[other], length); });
    for (Brick& brick : bricks) {
      for (Extents* bound : {&brick.box.lower, &brick.box.upper})
        (*bound)[heir] = static_cast<int64_t>(absl::int128((*bound)[axis]) *
                                              shape[heir] / length);
      brick.box.lower[axis] = 0;
      brick.box.upper[axis] = shape[axis];
    }
  }
  return Occupied(std::move(bricks));
}

// Bricks that hold `group` whole, to follow `before`.
Bricks Between(const Bricks& before, const Axes& group, const Extents& shape,
               const std::set<Owner>& owners) {
  Bricks even;
  auto owner = owners.begin();
  for (Cuboid& box : Parts(Cuboid::Whole(shape), Others(shape, group),
                           static_cast<int>(owners.size())))
    even.push_back({std::move(box), *owner++});
  Bricks spectrum = before;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (Cut(before, axis)) continue;
    for (Brick& brick : spectrum) brick.box.upper[axis] = shape[axis];
  }
  const std::optional<Bricks> turned =
      Turned(std::move(spectrum), group, shape);
  const bool balanced =
      turned && static_cast<double>(LargestShare(*turned)) <=
                    kImbalance * static_cast<double>(LargestShare(even));
  return balanced ? *turned : Occupied(std::move(even));
}

// `shape` with the extents of `other` along `axes`.
Extents Crossed(Extents shape, const Axes& axes, const Extents& other) {
  for (const int axis : axes) shape[axis] = other[axis];
  return shape;
}

// The phases from the input to the output, without their forms.
std::vector<Phase> OneWay(const Field& field) {
  // The halved axis is transformed next to the real side, so the phases are
  // found from there.
  const bool backwards = field.whole.kind == Kind::kComplexToReal;
  const int halved = field.halved();
  Extents shape = field.Shape(backwards ? Side::kOutput : Side::kInput);
  const Extents far = field.Shape(backwards ? Side::kInput : Side::kOutput);
  Axes left = field.whole.axes;
  std::ranges::stable_sort(
      left, {}, [&](int axis) { return axis == halved ? 0 : shape[axis]; });
  std::erase_if(left, [&, longest = left.back()](int axis) {
    return shape[axis] == 1 && field.whole.shape[axis] == 1 && far[axis] == 1 &&
           axis != halved && axis != longest;
  });

  std::vector<Phase> phases = {
      {Occupied(backwards ? field.bricks.output : field.bricks.input), {}}};
  Phase last = {Occupied(backwards ? field.bricks.input : field.bricks.output),
                {}};
  if (halved < 0 || !Cut(phases[0].bricks, halved))
    phases[0].axes = TakeWhole(phases[0].bricks, -1, left);
  const bool finishes = std::ranges::none_of(
      left, [&](int axis) { return Cut(last.bricks, axis); });
  last.axes = TakeWhole(last.bricks, finishes ? -1 : halved, left);

  std::set<Owner> owners;
  for (const Phase* end : {&phases[0], &last}) {
    for (const Brick& brick : end->bricks) owners.insert(brick.owner);
  }
  while (!left.empty()) {
    shape = Crossed(shape, phases.back().axes, far);
    Axes group = TakeGroup(shape, std::ssize(owners), left);
    phases.push_back(
        {Between(phases.back().bricks, group, shape, owners), group});
  }
  phases.push_back(std::move(last));
  for (Phase& phase : phases)
    std::ranges::stable_partition(phase.axes,
                                  [&](int axis) { return axis != halved; });
  if (backwards) std::ranges::reverse(phases);
  return phases;
}

}  // namespace

bool Cut(const Bricks& bricks, int axis) {
  return std::ranges::any_of(
      bricks, [&](const Brick& brick) { return brick.box.lower[axis] > 0; });
}

std::vector<Phase> PhasesOf(const Field& field) {
  std::vector<Phase> phases = OneWay(field);
  Contents form = {field.Shape(Side::kInput),
                   IsReal(field.whole.kind, Side::kInput)};
  for (Phase& phase : phases) {
    phase.forms.input = form;
    form.shape = Crossed(form.shape, phase.axes, field.Shape(Side::kOutput));
    form.real ^= Has(phase.axes, field.halved());
    phase.forms.output = form;
  }
  if (!field.filter) return phases;
  phases.back().filters = true;
  phases.back().forms.output = phases.back().forms.input;
  for (int index = static_cast<int>(phases.size()) - 2; index >= 0; --index) {
    Phase back = phases[index];
    back.returns = true;
    std::swap(back.forms.input, back.forms.output);
    phases.push_back(std::move(back));
  }
  return phases;
}

}  // namespace morpho::plan
