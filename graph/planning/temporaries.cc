module;

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <set>
#include <utility>
#include <vector>

module morpho.graph.planning.temporaries;

namespace morpho::graph {

bool HoldsExactly(const Place& place, const Node& node) {
  return place.layout.scalar == node.type &&
         place.layout.complex == node.complex;
}

bool CanStandIn(const Place& place, const Node& node) {
  int axis = node.rank() - 1;
  while (axis >= 0 && node.shape[axis] == 1) --axis;
  return HoldsExactly(place, node) &&
         (axis < 0 || place.layout.strides[axis] == 1);
}

Place AddTemporary(Schedule& schedule, const Node& node, bool pads,
                   int fastest) {
  Shape shape = node.shape;
  const bool turns = fastest >= 0 && fastest + 1 < node.rank();
  if (turns) std::swap(shape[fastest], shape.back());
  Place place = {
      static_cast<int>(schedule.buffers.size()), 0, {node.type, node.complex}};
  const int bytes = place.layout.element_bytes();
  if (pads && !turns && !shape.empty() && shape.back() < plan::Product(shape)) {
    place.row = shape.back();
    shape.back() = PaddedExtent(place.row, bytes);
    place.padding = (shape.back() - place.row) % (kSectorBytes / bytes);
  }
  place.layout.strides = plan::PackedStrides(shape);
  if (turns)
    std::swap(place.layout.strides[fastest], place.layout.strides.back());
  schedule.buffers.push_back({.end = plan::Product(shape) * bytes});
  return place;
}

void PlaceTemporaries(Schedule& schedule) {
  std::vector<std::vector<int>> used;
  std::vector<int> last_use(schedule.buffers.size());
  for (const Sweep& sweep : schedule.sweeps) {
    std::vector<int>& own = used.emplace_back();
    for (const Pass& pass : schedule.PassesOf(sweep)) {
      for (const Access& access : pass.accesses) own.push_back(access.buffer);
    }
    if (sweep.joint()) own.push_back(sweep.counters);
    for (const int buffer : own) last_use[buffer] = std::ssize(used) - 1;
  }
  const auto hold = [&](plan::Scalar scalar) {
    schedule.work_alignment =
        std::max(schedule.work_alignment, 2 * plan::Bytes(scalar));
  };
  for (const Pass& pass : schedule.passes) hold(pass.precision);
  for (const std::optional<Place>& place : schedule.places) {
    if (place) hold(place->layout.scalar);
  }

  std::map<int64_t, int> alive;
  std::set<int> placed;
  for (int sweep = 0; sweep < std::ssize(used); ++sweep) {
    std::erase_if(alive, [&](const auto& entry) {
      return last_use[entry.second] < sweep;
    });
    for (const int number : used[sweep]) {
      Buffer& buffer = schedule.buffers[number];
      if (buffer.role != Buffer::Role::kTemporary || buffer.end == 0 ||
          !placed.insert(number).second)
        continue;
      for (const auto& [start, other] : alive) {
        if (buffer.number + buffer.end <= start) break;
        buffer.number = plan::RoundUp(start + schedule.buffers[other].end,
                                      assign::kTemporaryAlignment);
      }
      alive[buffer.number] = number;
      schedule.work_bytes =
          std::max(schedule.work_bytes, buffer.number + buffer.end);
    }
  }
}

}  // namespace morpho::graph
