module;

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <iterator>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.plan.bricks.field;

namespace morpho::plan {

Extents Cuboid::extents() const {
  Extents all(lower.size());
  for (int axis = 0; axis < std::ssize(all); ++axis) all[axis] = extent(axis);
  return all;
}

bool Meet(const Cuboid& left, const Cuboid& right) {
  for (size_t axis = 0; axis < left.lower.size(); ++axis) {
    if (std::max(left.lower[axis], right.lower[axis]) >=
        std::min(left.upper[axis], right.upper[axis]))
      return false;
  }
  return true;
}

Cuboid Intersection(const Cuboid& left, const Cuboid& right) {
  Cuboid both = left;
  for (size_t axis = 0; axis < left.lower.size(); ++axis) {
    both.lower[axis] = std::max(left.lower[axis], right.lower[axis]);
    both.upper[axis] = std::min(left.upper[axis], right.upper[axis]);
  }
  return both;
}

Extents Field::Shape(Side side) const {
  Extents shape = whole.shape;
  if (halved() >= 0 && !IsReal(whole.kind, side))
    shape[halved()] = shape[halved()] / 2 + 1;
  if (whole.stored_shapes[side].empty()) return shape;
  for (const int axis : whole.axes)
    shape[axis] = whole.stored_shapes[side][axis];
  return shape;
}

absl::StatusOr<Field> MakeField(Description description, double scale) {
  if (!description.strides.input.empty() || !description.strides.output.empty())
    return Invalid(
        "a field's strides belong to its bricks, not to the problem");
  if (description.planar.input || description.planar.output ||
      description.callback_sources != CallbackSources())
    return absl::UnimplementedError(
        "a field cannot be planar or have callbacks");
  Description unpadded = description;
  unpadded.stored_shapes = unpadded.firsts = {};
  if (IsFused(unpadded))
    return absl::UnimplementedError(
        "a field takes Fourier transforms only: no window, integers, measure, "
        "cosines or sines");
  // In place, it is the bricks that share memory, in any layouts.
  Description apart = description;
  apart.in_place = false;
  MORPHO_RETURN_IF_ERROR(MakeProblem(apart).status());
  MORPHO_ASSIGN_OR_RETURN(description.axes, TransformedAxes(description));
  return Field{.whole = std::move(description), .scale = scale};
}

Description InverseOf(Description forward) {
  if (forward.kind == Kind::kRealToComplex) forward.kind = Kind::kComplexToReal;
  std::swap(forward.stored_shapes.input, forward.stored_shapes.output);
  std::swap(forward.firsts.input, forward.firsts.output);
  forward.strides = {};
  forward.in_place = false;
  return forward;
}

std::string NameOf(const Field& field, Side side, const Brick& brick) {
  return absl::StrCat(
      NameOf(side), " brick ", brick.index,
      field.rank_count > 1 ? absl::StrCat(" of rank ", brick.owner.rank) : "");
}

}  // namespace morpho::plan
