// A box of a field in memory.

module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

export module morpho.plan.bricks.view;

import morpho.plan.bricks.field;
import morpho.plan.bricks.itinerary;

export namespace morpho::plan {

struct View {
  Cuboid box;
  // Of the element at the box's lower bounds.
  Address place;
  // In elements.
  Extents strides;
  int element_bytes = 0;

  // The same memory, for a `part` of the box.
  View Part(const Cuboid& part) const {
    View view = {part, place, strides, element_bytes};
    for (size_t axis = 0; axis < strides.size(); ++axis)
      view.place.offset +=
          (part.lower[axis] - box.lower[axis]) * strides[axis] * element_bytes;
    return view;
  }

  int64_t bytes() const { return box.volume() * element_bytes; }
};

// The strides of `box` with no gaps, and its axes in `order`, slowest first.
inline Extents DenseStrides(const Cuboid& box, const std::vector<int>& order) {
  Extents strides(order.size());
  int64_t stride = 1;
  for (size_t index = order.size(); index-- > 0;) {
    strides[order[index]] = stride;
    stride *= box.extent(order[index]);
  }
  return strides;
}

// Whether `view` is laid out so.
inline bool IsDense(const View& view, const std::vector<int>& order) {
  const Extents dense = DenseStrides(view.box, order);
  return std::ranges::all_of(order, [&](int axis) {
    return view.box.extent(axis) == 1 || view.strides[axis] == dense[axis];
  });
}

}  // namespace morpho::plan
