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

// The input and the output flow through the cache too, and it is not perfect.
constexpr int64_t kSlabsInCache = 3;
// A relay loses little until its slices in flight fill this much of the cache.
constexpr double kMostRelayShare = 0.55;
// The slabs that wait between a pipeline's passes should fill this much of it,
// which makes its launches few and long. Single slices may fill more.
constexpr double kPipelineShare = 0.5;
constexpr double kMostPipelineShare = 0.7;
// Counters and tickets have 32 bits.
constexpr int64_t kMostJointSlices = int64_t{1} << 30;
// Tiles fill about half of all registers.
constexpr int64_t kTileBytesPerRegister = 2;
// A lag ignores less than a slice over this.
constexpr int64_t kNeglectedPart = 4;
// What a pass roughly saves for each side that stays in the cache.
constexpr double kCachedSideSaving = 0.14;

double ShareOf(int64_t bytes, const plan::Target& target) {
  return static_cast<double>(bytes) / static_cast<double>(target.cache_bytes);
}

std::span<ScheduledPass> PassesOf(const Sweep& sweep, Schedule& schedule) {
  return std::span(schedule.passes).subspan(sweep.first_pass, sweep.pass_count);
}

// The largest result that a pass of `sweep` makes of one slice.
int64_t SliceBytes(const Sweep& sweep, Schedule& schedule) {
  int64_t numbers = 1;
  for (const ScheduledPass& pass : PassesOf(sweep, schedule)) {
    const plan::Pass& result = pass.route.pass;
    numbers = std::max(
        numbers, plan::Product(result.extents) * (result.real_result ? 1 : 2));
  }
  return numbers / (sweep.slices / schedule.problem.batch.length) *
         plan::Bytes(plan::Arithmetic(schedule.problem.scalar));
}

void SizeRing(Schedule& schedule) {
  Sweep& sweep = schedule.sweeps.front();
  const std::array<int64_t, 2> item_bytes = ItemBytes(schedule);
  for (const int which : {0, 1}) {
    sweep.slot_bytes[which] =
        plan::RoundUp(item_bytes[which] * sweep.slab, kTemporaryAlignment);
    schedule.temporary_bytes[which] = sweep.slot_bytes[which] * sweep.ring;
  }
}

// Gives sweep `index` slabs that fit the cache; false if there are none.
bool FitCache(int index, plan::Launching launching, const plan::Target& target,
              Schedule& schedule) {
  Sweep& sweep = schedule.sweeps[index];
  sweep.launching = launching;
  const int64_t slice_bytes = SliceBytes(sweep, schedule);
  if (!SpaceOut(slice_bytes, target, sweep)) return false;
  schedule.counter_bytes = CounterBytes(sweep);
  const std::span<ScheduledPass> passes = PassesOf(sweep, schedule);
  for (ScheduledPass& pass : passes) {
    pass.route.batch = sweep.slab;
    pass.route.launching = launching;
    if (sweep.joint()) {
      pass.route.batches = sweep.slices;
      pass.route.launches = static_cast<double>(plan::DivideUp(
                                sweep.rounds(), sweep.rounds_of_launch())) /
                            sweep.pass_count;
    }
    pass.route.cached.input = &pass != &passes.front();
    pass.route.cached.output = &pass != &passes.back();
    pass.route.cache_share =
        ShareOf(slice_bytes * (launching == plan::Launching::kPipeline
                                   ? (sweep.pass_count - 1) * sweep.lag
                                   : sweep.slab * sweep.ring),
                target);
  }
  schedule.cycles *= 1 - kCachedSideSaving * 2 * (sweep.pass_count - 1) /
                             static_cast<double>(schedule.passes.size());
  return true;
}

// Makes the slowest axis, of which `pass` must be independent, part of its
// batch. False if the planes of successive batch items are not evenly spaced.
bool TakeByPlanes(const plan::Problem& problem, ScheduledPass& pass) {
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
                                                 Schedule& schedule) {
  std::array<int64_t, 2> bytes = {0, 0};
  for (const ScheduledPass& pass : PassesOf(sweep, schedule)) {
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
std::optional<Schedule> ByPlanes(Schedule schedule, plan::Launching launching,
                                 const plan::Target& target) {
  const plan::Problem& problem = schedule.problem;
  const Sweep whole = schedule.sweeps.front();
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
    ScheduledPass& pass =
        schedule.passes[planes_last ? whole.pass_count - 1 - planes.pass_count
                                    : planes.pass_count];
    ScheduledPass sliced = pass;
    if (!TakeByPlanes(problem, sliced)) break;
    pass = std::move(sliced);
  }
  if (planes.pass_count < 2) return std::nullopt;
  Sweep rest = whole;
  rest.pass_count -= planes.pass_count;
  (planes_last ? planes : rest).first_pass =
      (planes_last ? rest : planes).pass_count;
  schedule.sweeps = {rest};
  const int index = planes_last ? 1 : 0;
  schedule.sweeps.insert(schedule.sweeps.begin() + index, planes);

  const auto plane_bytes = PlaneBytes(planes, schedule);
  if (!plane_bytes || !FitCache(index, launching, target, schedule)) {
    return std::nullopt;
  }
  // The other sweep needs every plane, so no slot is used twice.
  Sweep& sweep = schedule.sweeps[index];
  sweep.ring = plan::DivideUp(sweep.slices, sweep.slab);
  sweep.slot_bytes = {(*plane_bytes)[0] * sweep.slab,
                      (*plane_bytes)[1] * sweep.slab};
  return schedule;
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
    sweep.lag = evened(
        std::max<int64_t>(static_cast<int64_t>(kPipelineShare / each), 1));
    // A slot is free again in the launch after that of its last pass.
    sweep.ring = std::min(sweep.slices, sweep.pass_count * sweep.lag);
  } else if (sweep.launching == plan::Launching::kRelay) {
    // The lag covers the workgroups that run at once, so that few of them have
    // to wait.
    const int64_t running_bytes =
        std::min(kTileBytesPerRegister * target.units * target.unit_registers,
                 target.cache_bytes / kSlabsInCache);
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
    const int64_t most = target.cache_bytes / kSlabsInCache / slice_bytes;
    if (most == 0) return false;
    sweep.slab = evened(most);
  }
  return true;
}

int64_t CounterBytes(const Sweep& sweep) {
  if (sweep.launching != plan::Launching::kRelay) return 0;
  return plan::RoundUp((sweep.slices + 1) * int64_t{sizeof(uint32_t)},
                       kTemporaryAlignment);
}

std::array<int64_t, 2> ItemBytes(const Schedule& schedule) {
  std::array<int64_t, 2> bytes = {0, 0};
  for (const ScheduledPass& pass : schedule.passes) {
    if (!IsTemporary(pass.buffers.output)) continue;
    int64_t& most = bytes[pass.buffers.output == Buffer::kSecondTemporary];
    most = std::max(most, pass.route.layouts.output.distance_bytes());
  }
  return bytes;
}

void SweepBatch(int64_t slab, const plan::Target& target, Schedule& schedule) {
  schedule.sweeps = {{.pass_count = static_cast<int>(schedule.passes.size()),
                      .slices = schedule.problem.batch.length,
                      .slab = slab}};
  SizeRing(schedule);
  const Sweep& sweep = schedule.sweeps.front();
  const bool cached = SliceBytes(sweep, schedule) <=
                      target.cache_bytes / kSlabsInCache / sweep.slices;
  for (ScheduledPass& pass : schedule.passes) {
    pass.route.batch = slab;
    pass.route.cached.input = pass.route.cached.output = cached;
  }
}

std::vector<Schedule> CacheBlocked(const Schedule& plain,
                                   plan::Launching launching,
                                   const plan::Target& target) {
  std::vector<Schedule> schedules;
  if (plain.passes.size() < 2 ||
      std::ranges::any_of(plain.sweeps, &Sweep::takes_strips) ||
      plain.passes.front().route.cached.input) {
    return schedules;
  }
  Schedule by_items = plain;
  if (FitCache(0, launching, target, by_items)) {
    Sweep& sweep = by_items.sweeps.front();
    // With no temporary, no slice waits for a slot.
    if (sweep.joint() && plain.work_bytes() == 0) sweep.ring = sweep.slices;
    SizeRing(by_items);
    schedules.push_back(std::move(by_items));
  }
  if (std::optional<Schedule> by_planes = ByPlanes(plain, launching, target)) {
    schedules.push_back(*std::move(by_planes));
  }
  return schedules;
}

}  // namespace morpho::assign
