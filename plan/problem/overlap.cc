module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"

module morpho.plan.problem.overlap;

namespace morpho::plan {
namespace {

// The question is a subset sum. Nested axes need no search at all, and this
// many trials take some tens of milliseconds.
constexpr int64_t kMaxTrials = 1 << 22;

// Beyond any address.
constexpr int64_t kNoPeriod = int64_t{1} << 61;
// The pairs of lattices that can be looked at in about a second.
constexpr int64_t kMaxPairs = 1 << 25;
constexpr int64_t kUsualTrials = 8;

struct Axis {
  int index;
  int64_t most_steps;
  int64_t stride;
  // How far the axes with smaller strides reach together.
  int64_t reach_below = 0;
};

// Whether steps along the last of `axes`, at least `least_steps` of them, and
// any steps along the others can cancel `offset`. True when out of trials.
bool CanCancel(std::span<const Axis> axes, int64_t offset, int64_t least_steps,
               int64_t& trials) {
  const Axis& axis = axes.back();
  const int64_t first =
      std::max(least_steps, (-axis.reach_below - offset) / axis.stride);
  const int64_t last =
      std::min(axis.most_steps, (axis.reach_below - offset) / axis.stride);
  for (int64_t steps = first; steps <= last; ++steps) {
    const int64_t rest = offset + steps * axis.stride;
    if (rest == 0 || ++trials > kMaxTrials) return true;
    if (std::abs(rest) > axis.reach_below) continue;
    const std::span<const Axis> below = axes.first(axes.size() - 1);
    if (CanCancel(below, rest, -below.back().most_steps, trials)) return true;
  }
  return false;
}

// Whether steps forward along `axes`, sorted by stride, add up to `sum`. True
// when out of trials.
bool CanReach(std::span<const Axis> axes, int64_t sum, int64_t& trials) {
  if (axes.empty() || sum < 0) return sum == 0;
  const Axis& axis = axes.back();
  for (int64_t steps = std::min(axis.most_steps, sum / axis.stride);
       steps >= 0 && sum - steps * axis.stride <= axis.reach_below; --steps) {
    ++trials;
    if (trials > kMaxTrials || CanReach(axes.first(axes.size() - 1),
                                        sum - steps * axis.stride, trials))
      return true;
  }
  return false;
}

// The same addresses, with no stride below 0.
Lattice Ascending(Lattice lattice) {
  for (const int axis : {0, 1}) {
    int64_t& stride = lattice.strides[axis];
    if (stride < 0) lattice.offset += stride * (lattice.extents[axis] - 1);
    stride = lattice.extents[axis] > 1 ? std::abs(stride) : 0;
  }
  return lattice;
}

// How far the addresses of `lattice` run on from its first, modulo `period`.
int64_t ReachOf(const Lattice& lattice, int64_t period) {
  return (lattice.extents[0] - 1) * (lattice.strides[0] % period) +
         (lattice.extents[1] - 1) * (lattice.strides[1] % period);
}

// They meet if steps from the start of one and from the end of the other do.
bool Meet(const Lattice& one, const Lattice& other, int64_t& trials) {
  absl::InlinedVector<Axis, 4> axes;
  for (const Lattice* lattice : {&one, &other}) {
    for (const int index : {0, 1}) {
      const int64_t stride = lattice->strides[index];
      if (stride == 0) continue;
      auto axis = std::ranges::lower_bound(axes, stride, {}, &Axis::stride);
      if (axis == axes.end() || axis->stride != stride)
        axis = axes.insert(axis, {index, 0, stride});
      axis->most_steps += lattice->extents[index] - 1;
    }
  }
  int64_t reach = 0;
  for (Axis& axis : axes)
    axis.reach_below =
        std::exchange(reach, reach + axis.most_steps * axis.stride);
  return CanReach(axes, other.offset + ReachOf(other, kNoPeriod) - one.offset,
                  trials);
}

// The addresses [`first`, `last`] that a lattice lies within, modulo a period.
struct Arc {
  int64_t first;
  int64_t last;
  int lattice;
};

// By their starts. One that passes the end of the period comes twice.
std::vector<Arc> ArcsOf(std::span<const Lattice> lattices, int64_t period) {
  std::vector<Arc> arcs;
  for (int index = 0; index < std::ssize(lattices); ++index) {
    const int64_t first = (lattices[index].offset % period + period) % period;
    const int64_t last = first + ReachOf(lattices[index], period);
    arcs.push_back({first, last, index});
    if (last >= period) arcs.push_back({0, last - period, index});
  }
  std::ranges::stable_sort(arcs, {}, &Arc::first);
  return arcs;
}

// The arcs after `arc`, one of `arcs`, that meet it.
std::span<const Arc> Neighbours(std::span<const Arc> arcs, const Arc& arc) {
  return {&arc + 1, std::to_address(std::ranges::upper_bound(arcs, arc.last, {},
                                                             &Arc::first))};
}

int64_t CountNeighbours(std::span<const Arc> arcs) {
  int64_t count = 0;
  for (const Arc& arc : arcs) count += std::ssize(Neighbours(arcs, arc));
  return count;
}

}  // namespace

std::optional<Overlap> FindOverlap(std::span<const int64_t> extents,
                                   std::span<const int64_t> strides) {
  std::vector<Axis> axes;
  for (int index = 0; index < std::ssize(extents); ++index) {
    if (extents[index] == 1) continue;
    if (strides[index] == 0) return Overlap{.axis = index};
    axes.push_back({index, extents[index] - 1, std::abs(strides[index])});
  }
  std::ranges::sort(axes, {}, &Axis::stride);
  int64_t reach = 0;
  int64_t trials = 0;
  for (size_t count = 1; count <= axes.size(); ++count) {
    Axis& axis = axes[count - 1];
    axis.reach_below = reach;
    if (CanCancel(std::span(axes).first(count), 0, 1, trials)) {
      return Overlap{.axis = axis.index, .certain = trials <= kMaxTrials};
    }
    reach += axis.most_steps * axis.stride;
  }
  return std::nullopt;
}

std::optional<Collision> FindCollision(std::span<const Lattice> lattices) {
  if (lattices.empty()) return std::nullopt;
  std::vector<Lattice> ascending;
  std::ranges::transform(lattices, std::back_inserter(ascending), Ascending);
  std::vector<Arc> arcs = ArcsOf(ascending, kNoPeriod);
  const Lattice largest =
      std::ranges::max(ascending, {}, [](const Lattice& lattice) {
        return lattice.extents[0] * lattice.extents[1];
      });
  for (const int64_t period : largest.strides) {
    if (period == 0) continue;
    std::vector<Arc> folded = ArcsOf(ascending, period);
    if (CountNeighbours(folded) < CountNeighbours(arcs))
      arcs = std::move(folded);
  }
  int64_t pairs = 0;
  int64_t hard_trials = 0;
  for (const Arc& arc : arcs) {
    for (const Arc& other : Neighbours(arcs, arc)) {
      if (other.lattice == arc.lattice) continue;
      int64_t trials = hard_trials;
      const bool meet =
          Meet(ascending[arc.lattice], ascending[other.lattice], trials);
      // The few trials that any pair takes count as the pair.
      hard_trials = std::max(hard_trials, trials - kUsualTrials);
      if (meet || ++pairs > kMaxPairs)
        return Collision{std::min(arc.lattice, other.lattice),
                         std::max(arc.lattice, other.lattice),
                         meet && trials <= kMaxTrials};
    }
  }
  return std::nullopt;
}

}  // namespace morpho::plan
