module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"

module morpho.plan.bricks.cover;

namespace morpho::plan {
namespace {

std::string Text(const Extents& index) {
  return absl::StrCat("(", absl::StrJoin(index, ", "), ")");
}

absl::Status CheckRange(const Field& field, Side side, const Brick& brick,
                        const Extents& shape) {
  const auto& [lower, upper] = brick.box;
  if (lower.size() != shape.size() || upper.size() != shape.size())
    return Invalid(NameOf(field, side, brick), " needs ", shape.size(),
                   " lower and upper bounds, one for each axis");
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (lower[axis] < 0 || lower[axis] > upper[axis] ||
        upper[axis] > shape[axis]) {
      return Invalid(NameOf(field, side, brick),
                     " is out of range: it goes from ", Text(lower), " to ",
                     Text(upper), " in an array of shape ", Text(shape));
    }
  }
  return absl::OkStatus();
}

// Sorted along the axis on which they are thinnest, few bricks need comparing.
absl::Status CheckDisjoint(const Field& field, Side side,
                           std::vector<const Brick*> bricks,
                           const Extents& shape) {
  std::vector<double> thickness(shape.size());
  for (const Brick* brick : bricks) {
    for (int axis = 0; axis < std::ssize(shape); ++axis)
      thickness[axis] += static_cast<double>(brick->box.extent(axis)) /
                         static_cast<double>(shape[axis]);
  }
  const auto axis = std::ranges::min_element(thickness) - thickness.begin();
  std::ranges::stable_sort(
      bricks, {}, [&](const Brick* brick) { return brick->box.lower[axis]; });
  for (auto first = bricks.begin(); first != bricks.end(); ++first) {
    const Cuboid& box = (*first)->box;
    for (auto second = first + 1;
         second != bricks.end() && (*second)->box.lower[axis] < box.upper[axis];
         ++second) {
      if (!Meet(box, (*second)->box)) continue;
      return Invalid(NameOf(field, side, **second), " overlaps ",
                     NameOf(field, side, **first), " at ",
                     Text(Intersection(box, (*second)->box).lower));
    }
  }
  return absl::OkStatus();
}

// `bricks` are disjoint.
bool Fill(const std::vector<const Brick*>& bricks, const Cuboid& box) {
  int64_t covered = 0;
  for (const Brick* brick : bricks)
    covered +=
        Meet(box, brick->box) ? Intersection(box, brick->box).volume() : 0;
  return covered == box.volume();
}

// The first index of `box` that no brick has, found by halving.
Extents FirstHole(const std::vector<const Brick*>& bricks, Cuboid box) {
  for (int axis = 0; axis < std::ssize(box.lower); ++axis) {
    while (box.extent(axis) > 1) {
      Cuboid half = box;
      half.upper[axis] -= box.extent(axis) / 2;
      (Fill(bricks, half) ? box.lower : box.upper)[axis] = half.upper[axis];
    }
  }
  return box.lower;
}

int64_t Distance(const Cuboid& box, const Extents& index) {
  int64_t steps = 0;
  for (size_t axis = 0; axis < index.size(); ++axis)
    steps += std::abs(index[axis] - std::clamp(index[axis], box.lower[axis],
                                               box.upper[axis] - 1));
  return steps;
}

}  // namespace

absl::Status CheckCover(const Field& field, Side side) {
  const Extents shape = field.Shape(side);
  std::vector<const Brick*> bricks;
  for (const Brick& brick : field.bricks[side]) {
    MORPHO_RETURN_IF_ERROR(CheckRange(field, side, brick, shape));
    if (brick.box.volume() > 0) bricks.push_back(&brick);
  }
  if (Product(shape) == 0) return absl::OkStatus();
  if (bricks.empty())
    return Invalid("no brick holds any of the ", NameOf(side));
  MORPHO_RETURN_IF_ERROR(CheckDisjoint(field, side, bricks, shape));
  if (Fill(bricks, Cuboid::Whole(shape))) return absl::OkStatus();
  const Extents hole = FirstHole(bricks, Cuboid::Whole(shape));
  const Brick* nearest = std::ranges::min(bricks, {}, [&](const Brick* brick) {
    return Distance(brick->box, hole);
  });
  return Invalid("there is a hole at ", Text(hole), ", beside ",
                 NameOf(field, side, *nearest));
}

}  // namespace morpho::plan
