module;

#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <utility>
#include <vector>

module morpho.assign.cache_blocking;

namespace morpho::assign {
namespace {

// A relay loses little until its slices in flight fill this much of the cache.
constexpr double kMostRelayShare = 0.55;
// The single slices that wait between a pipeline's passes may fill this much.
constexpr double kMostPipelineShare = 0.7;
// Counters and tickets have 32 bits.
constexpr int64_t kMostJointSlices = int64_t{1} << 30;
// Tiles fill about half of all registers.
constexpr int64_t kTileBytesPerRegister = 2;
// A lag ignores less than a slice over this.
constexpr int64_t kNeglectedPart = 4;

double ShareOf(int64_t bytes, const plan::Target& target) {
  return static_cast<double>(bytes) / static_cast<double>(target.cache_bytes);
}

// The most that a slab with its own launches may have.
int64_t SlabBytes(const plan::Target& target) {
  return static_cast<int64_t>(target.weights.slab_share *
                              static_cast<double>(target.cache_bytes));
}

std::span<PlannedPass> PassesOf(const Sweep& sweep, Plan& plan) {
  return std::span(plan.passes).subspan(sweep.first_pass, sweep.pass_count);
}

// The largest result that a pass of `sweep` makes of one slice.
int64_t SliceBytes(const Sweep& sweep, Plan& plan) {
  int64_t numbers = 1;
  for (const PlannedPass& pass : PassesOf(sweep, plan)) {
    const plan::Pass& result = pass.route.pass;
    numbers = std::max(
        numbers, plan::Product(result.extents) * (result.real_result ? 1 : 2));
  }
  return numbers / (sweep.slices / plan.problem.batch.length) *
         plan::Bytes(plan::Arithmetic(plan.problem.scalar));
}

void SizeRing(Plan& plan) {
  Sweep& sweep = plan.sweeps.front();
  const std::array<int64_t, 2> item_bytes = ItemBytes(plan);
  for (const int which : {0, 1}) {
    sweep.slot_bytes[which] =
        plan::RoundUp(item_bytes[which] * sweep.slab, kTemporaryAlignment);
    plan.temporary_bytes[which] = sweep.slot_bytes[which] * sweep.ring;
  }
}

// Gives sweep `index` slabs that fit the cache; false if there are none.
bool FitCache(int index, plan::Launching launching, const plan::Target& target,
              Plan& plan) {
  Sweep& sweep = plan.sweeps[index];
  sweep.launching = launching;
  const int64_t slice_bytes = SliceBytes(sweep, plan);
  if (!SpaceOut(slice_bytes, target, sweep)) return false;
  plan.counter_bytes = CounterBytes(sweep);
  const std::span<PlannedPass> passes = PassesOf(sweep, plan);
  for (PlannedPass& pass : passes) {
    pass.route.batch = sweep.slab;
    if (sweep.joint()) pass.route.batches = sweep.slices;
    pass.route.caching = CachingOf(
        sweep, static_cast<int>(&pass - passes.data()), slice_bytes, target);
  }
  plan.cycles *= 1 - target.weights.cached_side * 2 * (sweep.pass_count - 1) /
                         static_cast<double>(plan.passes.size());
  return true;
}

// Makes the slowest axis, of which `pass` must be independent, part of its
// batch. False if the planes of successive batch items are not evenly spaced.
bool TakeByPlanes(const plan::Problem& problem, PlannedPass& pass) {
  const int axis = problem.rank - 1;
  const int64_t length = problem.dimensions[axis].length;
  plan::Route& route = pass.route;
  if (std::erase(route.pass.loops, plan::IndexDigit{axis, length}) == 0)
    return false;
  for (plan::Layout* layout : {&route.layouts.input, &route.layouts.output}) {
    const int64_t stride = layout->strides[axis];
    if (problem.batch.length > 1 && layout->distance != stride * length) {
      return false;
    }
    layout->distance = stride;
    layout->given_distance = layout->given_strides[axis];
  }
  return true;
}

// The distance at which the passes of `sweep` address each temporary; nothing
// if two differ, as their planes would then overwrite each other.
std::optional<std::array<int64_t, 2>> PlaneBytes(const Sweep& sweep,
                                                 Plan& plan) {
  std::array<int64_t, 2> bytes = {0, 0};
  for (const PlannedPass& pass : PassesOf(sweep, plan)) {
    for (const plan::Side side : plan::kSides) {
      const Buffer buffer = pass.buffers[side];
      const int64_t distance = pass.route.layouts[side].distance_bytes();
      if (!IsTemporary(buffer)) continue;
      int64_t& known = bytes[buffer == Buffer::kSecondTemporary];
      if (known != 0 && known != distance) return std::nullopt;
      known = distance;
    }
  }
  return bytes;
}

// The passes that leave the slowest axis alone go plane by plane. They come
// first, or last on the way back to reals.
std::optional<Plan> ByPlanes(Plan plan, plan::Launching launching,
                             const plan::Target& target) {
  const plan::Problem& problem = plan.problem;
  const Sweep whole = plan.sweeps.front();
  if (problem.rank < 2 || problem.rank != std::ssize(problem.dimensions) ||
      whole.slab != whole.slices) {
    return std::nullopt;
  }
  const bool planes_last = problem.kind == plan::Kind::kComplexToReal;
  Sweep planes = {
      .pass_count = 0,
      .slices = whole.slices * problem.dimensions[problem.rank - 1].length,
      .dimension = problem.rank - 1};
  for (; planes.pass_count < whole.pass_count; ++planes.pass_count) {
    PlannedPass& pass =
        plan.passes[planes_last ? whole.pass_count - 1 - planes.pass_count
                                : planes.pass_count];
    PlannedPass sliced = pass;
    if (!TakeByPlanes(problem, sliced)) break;
    pass = std::move(sliced);
  }
  if (planes.pass_count < 2) return std::nullopt;
  Sweep rest = whole;
  rest.pass_count -= planes.pass_count;
  (planes_last ? planes : rest).first_pass =
      (planes_last ? rest : planes).pass_count;
  plan.sweeps = {rest};
  const int index = planes_last ? 1 : 0;
  plan.sweeps.insert(plan.sweeps.begin() + index, planes);

  const auto plane_bytes = PlaneBytes(planes, plan);
  if (!plane_bytes || !FitCache(index, launching, target, plan)) {
    return std::nullopt;
  }
  // The other sweep needs every plane, so no slot is used twice.
  Sweep& sweep = plan.sweeps[index];
  sweep.ring = plan::DivideUp(sweep.slices, sweep.slab);
  sweep.slot_bytes = {(*plane_bytes)[0] * sweep.slab,
                      (*plane_bytes)[1] * sweep.slab};
  return plan;
}

}  // namespace

bool SpaceOut(int64_t slice_bytes, const plan::Target& target, Sweep& sweep) {
  if (sweep.joint() && sweep.slices > kMostJointSlices) return false;
  // The most slices, up to `most`, that divide the sweep about evenly.
  const auto evened = [&](int64_t most) {
    return plan::DivideUp(sweep.slices, plan::DivideUp(sweep.slices, most));
  };
  if (sweep.launching == plan::Launching::kPipeline) {
    const double each = ShareOf((sweep.pass_count - 1) * slice_bytes, target);
    if (each > kMostPipelineShare) return false;
    sweep.slab = 1;
    sweep.lag = evened(std::max<int64_t>(
        static_cast<int64_t>(
            std::min(target.weights.pipeline_share, kMostPipelineShare) / each),
        1));
    // A slot is free again in the launch after that of its last pass.
    sweep.ring = std::min(sweep.slices, sweep.pass_count * sweep.lag);
  } else if (sweep.launching == plan::Launching::kRelay) {
    // The lag covers the workgroups that run at once, so that few of them have
    // to wait.
    const int64_t running_bytes =
        std::min(kTileBytesPerRegister * target.units * target.unit_registers,
                 SlabBytes(target));
    const int64_t covering = (running_bytes / sweep.pass_count + slice_bytes -
                              slice_bytes / kNeglectedPart) /
                             slice_bytes;
    const auto most_slots =
        static_cast<int64_t>(kMostRelayShare / ShareOf(slice_bytes, target));
    sweep.slab = 1;
    sweep.lag = std::min(std::max<int64_t>(covering, 1),
                         (most_slots - 1) / sweep.pass_count);
    if (sweep.lag < 1) return false;
    // A slot is free again one more lag after its last pass was begun.
    sweep.ring = std::min(sweep.slices, sweep.pass_count * sweep.lag + 1);
  } else {
    const int64_t most = SlabBytes(target) / slice_bytes;
    if (most == 0) return false;
    sweep.slab = evened(most);
  }
  return true;
}

plan::Caching CachingOf(const Sweep& sweep, int index, int64_t slice_bytes,
                        const plan::Target& target) {
  const int64_t waiting = sweep.launching == plan::Launching::kPipeline
                              ? (sweep.pass_count - 1) * sweep.lag
                              : sweep.slab * sweep.ring;
  const auto launches = static_cast<double>(
      plan::DivideUp(sweep.rounds(), sweep.rounds_of_launch()));
  return {sweep.launching,
          sweep.joint() ? launches / sweep.pass_count : 1,
          {index > 0, index + 1 < sweep.pass_count},
          ShareOf(slice_bytes * waiting, target)};
}

int64_t CounterBytes(const Sweep& sweep) {
  if (sweep.launching != plan::Launching::kRelay) return 0;
  return plan::RoundUp((sweep.slices + 1) * int64_t{sizeof(uint32_t)},
                       kTemporaryAlignment);
}

std::array<int64_t, 2> ItemBytes(const Plan& plan) {
  std::array<int64_t, 2> bytes = {0, 0};
  for (const PlannedPass& pass : plan.passes) {
    if (!IsTemporary(pass.buffers.output)) continue;
    int64_t& most = bytes[pass.buffers.output == Buffer::kSecondTemporary];
    most = std::max(most, pass.route.layouts.output.distance_bytes());
  }
  return bytes;
}

void SweepBatch(int64_t slab, const plan::Target& target, Plan& plan) {
  plan.sweeps = {{.pass_count = static_cast<int>(plan.passes.size()),
                  .slices = plan.problem.batch.length,
                  .slab = slab}};
  SizeRing(plan);
  const Sweep& sweep = plan.sweeps.front();
  const bool cached =
      SliceBytes(sweep, plan) <= SlabBytes(target) / sweep.slices;
  for (PlannedPass& pass : plan.passes) {
    pass.route.batch = slab;
    pass.route.caching.cached.input = pass.route.caching.cached.output = cached;
  }
}

std::vector<Plan> CacheBlocked(const Plan& plain, plan::Launching launching,
                               const plan::Target& target) {
  std::vector<Plan> plans;
  if (plain.passes.size() < 2 ||
      std::ranges::any_of(plain.sweeps, &Sweep::takes_strips) ||
      plain.passes.front().route.caching.cached.input) {
    return plans;
  }
  Plan by_items = plain;
  if (FitCache(0, launching, target, by_items)) {
    Sweep& sweep = by_items.sweeps.front();
    // With no temporary, no slice waits for a slot.
    if (sweep.joint() && plain.work_bytes() == 0) sweep.ring = sweep.slices;
    SizeRing(by_items);
    plans.push_back(std::move(by_items));
  }
  if (std::optional<Plan> by_planes = ByPlanes(plain, launching, target)) {
    plans.push_back(*std::move(by_planes));
  }
  return plans;
}

}  // namespace morpho::assign
