module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <optional>
#include <span>
#include <vector>

module morpho.plan.problem.overlap;

namespace morpho::plan {
namespace {

// The question is a subset sum. Nested axes need no search at all, and this
// many trials take some tens of milliseconds.
constexpr int64_t kMaxTrials = 1 << 22;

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

}  // namespace morpho::plan
