// An array that is held in boxes, by several devices or processes.

module;

#include <compare>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.plan.bricks.field;

import morpho.plan;

export namespace morpho::plan {

// One number for each axis, slowest first.
using Extents = std::vector<int64_t>;

// The indices [`lower`, `upper`).
struct Cuboid {
  Extents lower;
  Extents upper;

  bool operator==(const Cuboid&) const = default;

  static Cuboid Whole(const Extents& shape) {
    return {Extents(shape.size()), shape};
  }
  int64_t extent(int axis) const { return upper[axis] - lower[axis]; }
  Extents extents() const;
  int64_t volume() const { return Product(extents()); }
};

// Whether two boxes share an index, and the indices that they share if so.
bool Meet(const Cuboid& left, const Cuboid& right);
Cuboid Intersection(const Cuboid& left, const Cuboid& right);

// A device of a process.
struct Owner {
  int rank = 0;
  int device = 0;

  auto operator<=>(const Owner&) const = default;
};

struct Brick {
  Cuboid box;
  Owner owner = {};
  // Its place among the bricks that its process gives for this side.
  int index = 0;
  // In elements. Empty means packed, as for a whole array.
  Extents strides = {};
};
using Bricks = std::vector<Brick>;

struct Filter {
  bool real = false;
};

// A transform, and the bricks of all processes on both of its sides.
struct Field {
  // It has no strides, planes or callbacks, and its axes are from 0 up.
  Description whole;
  double scale = 1;
  PerSide<Bricks> bricks;
  int rank_count = 1;
  // If set, the output is multiplied by a filter's spectrum that lies in its
  // bricks, and taken back into bricks like those of the input.
  std::optional<Filter> filter = {};

  // The axis that a real transform halves; -1 for a complex one.
  int halved() const {
    return whole.kind == Kind::kComplex ? -1 : whole.axes.back();
  }
  // The index space of the bricks of `side`.
  Extents Shape(Side side) const;
};

// A field for `description` that has no bricks yet.
absl::StatusOr<Field> MakeField(Description description, double scale);

// The transform that undoes `forward`, but for a factor, in packed arrays.
Description InverseOf(Description forward);

// As in "input brick 2 of rank 1".
std::string NameOf(const Field& field, Side side, const Brick& brick);

}  // namespace morpho::plan
