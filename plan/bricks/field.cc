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

Extents Field::Shape(bool real) const {
  Extents shape = whole.shape;
  if (!real && halved() >= 0) shape[halved()] = shape[halved()] / 2 + 1;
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
  if (IsFused(description))
    return absl::UnimplementedError(
        "a field takes plain Fourier transforms only: no padding, cropping, "
        "window, integers, measure, cosines or sines");
  MORPHO_RETURN_IF_ERROR(MakeProblem(description).status());
  MORPHO_ASSIGN_OR_RETURN(description.axes, TransformedAxes(description));
  return Field{.whole = std::move(description), .scale = scale};
}

std::string NameOf(const Field& field, Side side, const Brick& brick) {
  return absl::StrCat(
      NameOf(side), " brick ", brick.index,
      field.rank_count > 1 ? absl::StrCat(" of rank ", brick.owner.rank) : "");
}

}  // namespace morpho::plan
