module;

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.graph.planning.sweeps;

import morpho.assign.cache_blocking;
import morpho.graph.planning.joint_shaping;
import morpho.graph.planning.shaping;

namespace morpho::graph {
namespace {

// All of them share a kernel's parameters.
constexpr int kMostPasses = 4;
constexpr int kMostRegisters = 128;

bool CanBeSliced(const Pass& pass) {
  return !pass.planned && pass.transforms() && pass.axes.size() > 1 &&
         std::ranges::none_of(pass.tasks, &Task::sums);
}

// An axis that counts slices.
struct SliceAxis {
  int64_t extent = 1;
  // Its number in each pass, and its stride in each buffer that they write.
  std::vector<int> numbers = {};
  std::map<int, int64_t> strides = {};
};

// Axis `number` of the first of `passes`, if each of the others reads along it
// only what is at its own index. No pass gives up its fastest axis.
std::optional<SliceAxis> Follow(std::span<const Pass> passes, int number) {
  SliceAxis axis = {passes.front().axes[number].extent};
  for (const Pass& pass : passes) {
    if (&pass != &passes.front()) {
      const auto link =
          absl::c_find_if(pass.accesses, [&](const Access& access) {
            return !access.writes && axis.strides.contains(access.buffer);
          });
      if (link == pass.accesses.end()) return std::nullopt;
      number = static_cast<int>(
          absl::c_find(link->strides, axis.strides[link->buffer]) -
          link->strides.begin());
    }
    if (number == 0 || number == std::ssize(pass.axes) ||
        pass.axes[number].extent != axis.extent)
      return std::nullopt;
    for (const Access& access : pass.accesses) {
      const int64_t stride = access.strides[number];
      if (access.writes) axis.strides.emplace(access.buffer, stride);
      if (axis.strides.contains(access.buffer) &&
          (stride == 0 || axis.strides[access.buffer] != stride))
        return std::nullopt;
    }
    axis.numbers.push_back(number);
  }
  return axis;
}

// Tries to make one sweep of some passes.
class Joiner {
 public:
  // `shapings` has those of each pass of `schedule`, once they are needed.
  Joiner(Schedule& schedule, int first, int count,
         std::span<std::vector<Shaping>> shapings, const plan::Target& target)
      : schedule_(schedule),
        target_(target),
        passes_(std::span(schedule.passes).subspan(first, count)),
        shapings_(shapings.subspan(first, count)),
        sweep_{{.first_pass = first,
                .pass_count = count,
                .launching = target.relays ? plan::Launching::kRelay
                                           : plan::Launching::kPipeline}} {}

  // It changes the schedule only if it returns a sweep.
  std::optional<Sweep> Run() && {
    if (!absl::c_all_of(passes_, CanBeSliced)) return std::nullopt;
    for (int number = 1; number < std::ssize(passes_.front().axes); ++number) {
      if (std::optional<SliceAxis> axis = Follow(passes_, number)) {
        sweep_.slices *= axis->extent;
        axes_.push_back(*std::move(axis));
      }
    }
    const int64_t largest = FindHandedOn();
    const int64_t slice_bytes = largest / sweep_.slices;
    // Up to half the cache stays there anyway, beside its input.
    if (axes_.empty() || largest < target_.cache_bytes / 2 ||
        !assign::SpaceOut(slice_bytes, target_, sweep_) || !Pays(slice_bytes))
      return std::nullopt;
    for (size_t index = 0; index < passes_.size(); ++index) Slice(index);
    std::erase_if(handed_on_, [&](int buffer) { return !CanBeRing(buffer); });
    for (Pass& pass : passes_) TryInPlace(pass);
    for (const int buffer : handed_on_) MakeRing(buffer);
    sweep_.counters = std::ssize(schedule_.buffers);
    schedule_.buffers.push_back({.end = assign::CounterBytes(sweep_)});
    return sweep_;
  }

 private:
  // Returns the most bytes that one pass hands on.
  int64_t FindHandedOn() {
    int64_t largest = 0;
    std::set<int> read_later;
    for (const Pass& pass : std::views::reverse(passes_)) {
      int64_t bytes = 0;
      for (const Access& access : pass.accesses) {
        if (access.writes && read_later.contains(access.buffer) &&
            handed_on_.insert(access.buffer).second)
          bytes += schedule_.buffers[access.buffer].bytes();
      }
      for (const Access& access : pass.accesses) {
        if (!access.writes) read_later.insert(access.buffer);
      }
      largest = std::max(largest, bytes);
    }
    return largest;
  }

  // As for a plan, the cost model decides.
  bool Pays(int64_t slice_bytes) const {
    for (size_t index = 0; index < passes_.size(); ++index) {
      if (shapings_[index].empty())
        shapings_[index] = ShapingsOf(schedule_, passes_[index], target_);
    }
    const std::vector<JointShaping> shapings =
        JointShapingsOf(passes_, shapings_, target_);
    if (shapings.empty()) return false;
    const std::vector<Shaping>& joint = shapings.front().passes;
    const plan::Counts& needs = shapings.front().needs;
    // Such a pass would leave the others too few waves to keep memory busy.
    if (needs.registers > kMostRegisters) return false;
    // For a power of two of slices, so that a new batch seldom changes it.
    assign::Sweep rounded = sweep_;
    rounded.slices =
        static_cast<int64_t>(std::bit_floor<uint64_t>(sweep_.slices));
    assign::SpaceOut(slice_bytes, target_, rounded);
    const auto lines_of = [&](const Pass& pass) {
      return pass.lines() / sweep_.slices * rounded.slices;
    };
    double apart = 0;
    double together = 0;
    for (int index = 0; index < sweep_.pass_count; ++index) {
      const Pass& pass = passes_[index];
      const Shaping& alone = shapings_[index].front();
      apart += CyclesOf(alone, lines_of(pass), alone.needs(), {}, target_);
      together += CyclesOf(
          joint[index], lines_of(WithWholeSlices(pass, joint[index].lines)),
          needs, assign::CachingOf(rounded, index, slice_bytes, target_),
          target_);
    }
    return target_.weights.sweep_gain * together < apart;
  }

  // Makes the axes of the slices the last of pass `index`.
  void Slice(size_t index) {
    Pass& pass = passes_[index];
    std::vector<int> order(pass.axes.size());
    absl::c_iota(order, 0);
    for (const SliceAxis& axis : axes_) {
      std::erase(order, axis.numbers[index]);
      order.push_back(axis.numbers[index]);
    }
    pass.Reorder(order);
    pass.slice_axes = std::ssize(axes_);
    pass.ring = sweep_.ring;
    pass.descends = false;
    for (Access& access : pass.accesses)
      access.streams =
          !handed_on_.contains(access.buffer) &&
          schedule_.buffers[access.buffer].bytes() > target_.cache_bytes;
  }

  // The places of all that lies in `buffer`.
  std::vector<Place*> PlacesIn(int buffer) const {
    std::vector<Place*> places;
    for (std::optional<Place>& place : schedule_.places) {
      if (place && place->buffer == buffer) places.push_back(&*place);
    }
    for (Pass& pass : passes_) {
      for (Task& task : pass.tasks) {
        if (!task.transforms() && task.place.buffer == buffer)
          places.push_back(&task.place);
      }
    }
    return places;
  }

  bool CanBeRing(int buffer) const {
    const auto is_outside = [&](const Pass& pass) {
      return (&pass < passes_.data() || &pass > &passes_.back()) &&
             std::ranges::count(pass.accesses, buffer, &Access::buffer) > 0;
    };
    // Rows may be padded, so their own axis cannot be taken out.
    return schedule_.buffers[buffer].role == Buffer::Role::kTemporary &&
           absl::c_none_of(schedule_.passes, is_outside) &&
           absl::c_all_of(
               PlacesIn(buffer),
               [](const Place* place) { return place->offset == 0; }) &&
           absl::c_all_of(axes_, [&](const SliceAxis& axis) {
             return axis.strides.at(buffer) > 1;
           });
  }

  // Whether the one store of `pass` may overwrite `buffer`: each line is read
  // whole before it is written, where it was, and no later pass reads it.
  bool CanOverwrite(const Pass& pass, int buffer) const {
    const Place& result = pass.tasks.back().place;
    const std::vector<int64_t>& strides = pass.accesses.back().strides;
    const auto reads = [&](const Pass& later) {
      return std::ranges::count(later.accesses, buffer, &Access::buffer) > 0;
    };
    return handed_on_.contains(buffer) &&
           schedule_.buffers[buffer].end ==
               schedule_.buffers[result.buffer].end &&
           absl::c_none_of(passes_.subspan(&pass - passes_.data() + 1),
                           reads) &&
           absl::c_all_of(pass.accesses, [&](const Access& access) {
             return access.buffer != buffer ||
                    (access.transforms && access.strides == strides &&
                     access.place.layout == result.layout);
           });
  }

  // The smaller the rings are, the less of them the cache writes back.
  void TryInPlace(Pass& pass) {
    const int result = pass.tasks.back().place.buffer;
    const auto source =
        absl::c_find_if(pass.accesses, [&](const Access& access) {
          return CanOverwrite(pass, access.buffer);
        });
    if (!handed_on_.contains(result) || source == pass.accesses.end() ||
        PlacesIn(result).size() > 2 ||
        std::ranges::count(pass.accesses, true, &Access::writes) > 1)
      return;
    const int buffer = source->buffer;
    for (Place* place : PlacesIn(result)) place->buffer = buffer;
    for (Pass& each : passes_) {
      for (Access& access : each.accesses) {
        if (access.buffer == result) access.buffer = buffer;
      }
    }
    handed_on_.erase(result);
  }

  // A slot is the temporary without the axes of the slices.
  void MakeRing(int number) {
    for (Place* place : PlacesIn(number)) {
      for (int64_t& stride : place->layout.strides) {
        const int64_t whole = stride;
        for (const SliceAxis& axis : axes_) {
          const int64_t own = axis.strides.at(number);
          if (own <= whole) stride = own == whole ? 0 : stride / axis.extent;
        }
      }
    }
    Buffer& buffer = schedule_.buffers[number];
    buffer.slot_bytes =
        plan::RoundUp(buffer.end / sweep_.slices, assign::kTemporaryAlignment);
    buffer.end = buffer.slot_bytes * sweep_.ring;
  }

  Schedule& schedule_;
  const plan::Target& target_;
  const std::span<Pass> passes_;
  const std::span<std::vector<Shaping>> shapings_;
  Sweep sweep_;
  std::vector<SliceAxis> axes_;
  // The buffers that one pass writes and a later one reads.
  std::set<int> handed_on_;
};

}  // namespace

void FindSweeps(Schedule& schedule, const plan::Target& target, bool joins) {
  const int total = std::ssize(schedule.passes);
  std::vector<std::vector<Shaping>> shapings(total);
  for (int first = 0; first < total;
       first += schedule.sweeps.back().pass_count) {
    std::optional<Sweep> sweep;
    for (int count = std::min(kMostPasses, total - first);
         joins && !sweep && count > 1; --count)
      sweep = Joiner(schedule, first, count, shapings, target).Run();
    schedule.sweeps.push_back(sweep.value_or(Sweep{{.first_pass = first}}));
  }
}

}  // namespace morpho::graph
