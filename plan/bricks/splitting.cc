module;

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

module morpho.plan.bricks.splitting;

namespace morpho::plan {

std::vector<Cuboid> Slabs(const Cuboid& box, int axis, int count) {
  std::vector<Cuboid> slabs(count, box);
  int64_t start = box.lower[axis];
  for (int index = 0; index < count; ++index) {
    slabs[index].lower[axis] = start;
    start +=
        box.extent(axis) / count + (index < box.extent(axis) % count ? 1 : 0);
    slabs[index].upper[axis] = start;
  }
  return slabs;
}

std::vector<Cuboid> Parts(const Cuboid& box, const std::vector<int>& axes,
                          int count) {
  const auto extent = [&](int axis) { return box.extent(axis); };
  for (const int axis : axes) {
    if (extent(axis) >= count) return Slabs(box, axis, count);
  }
  if (axes.empty() || extent(std::ranges::max(axes, {}, extent)) == 1) {
    std::vector<Cuboid> parts(count, {box.lower, box.lower});
    parts.front() = box;
    return parts;
  }
  const int axis = std::ranges::max(axes, {}, extent);
  const int64_t cut = extent(axis) / 2;
  const int share =
      static_cast<int>((count * cut + extent(axis) / 2) / extent(axis));
  Cuboid first = box;
  Cuboid second = box;
  first.upper[axis] = second.lower[axis] = box.lower[axis] + cut;
  std::vector<Cuboid> parts = Parts(first, axes, share);
  for (Cuboid& part : Parts(second, axes, count - share))
    parts.push_back(std::move(part));
  return parts;
}

int UsualAxis(const Field& field) {
  const Extents& shape = field.whole.shape;
  for (const int transformed : {0, 1}) {
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      if (shape[axis] > 1 &&
          std::ranges::count(field.whole.axes, axis) == transformed)
        return axis;
    }
  }
  return 0;
}

}  // namespace morpho::plan
