module;

#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.codegen.graph.lookahead;

namespace morpho::codegen {
namespace {

using graph::Access;

// More workgroups on a unit keep memory busy by themselves.
constexpr int kMostOccupancy = 2;

int64_t RunBytes(const Access& access) {
  return access.run * access.place.layout.element_bytes();
}

// The reads of long runs that no two lines share, once each.
std::vector<Access> RunsOf(const graph::Pass& pass,
                           const plan::Target& target) {
  std::vector<Access> runs;
  for (const Access& access : pass.accesses) {
    if (RunBytes(access) >= target.segment_bytes &&
        !absl::c_linear_search(access.strides, 0) &&
        absl::c_none_of(runs, [&](const Access& other) {
          return other.buffer == access.buffer &&
                 other.strides == access.strides;
        }))
      runs.push_back(access);
  }
  return runs;
}

// Whether its tiles are too many for the cache. That is asked of the stand-in,
// so that a new batch keeps its kernel.
bool ComesFromMemory(const Workgroup& group, const plan::Target& target) {
  const int64_t tile_bytes =
      graph::HeldBytes(group.schedule, group.pass, group.pass.tasks.front(),
                       group.shaping.lines);
  return 4 * group.shaping.counts.front().groups *
             static_cast<double>(tile_bytes) >
         static_cast<double>(target.cache_bytes);
}

}  // namespace

void LookAhead(Workgroup& group, const plan::Target& target) {
  const int occupancy =
      graph::OccupancyOf(group.shaping, group.shaping.lds_bytes, target);
  if (target.lookahead_bytes == 0 || group.pass.slice_axes > 0 ||
      occupancy > kMostOccupancy || !ComesFromMemory(group, target))
    return;
  const std::vector<Access> runs = RunsOf(group.pass, target);
  int64_t bytes = 0;
  for (const Access& access : runs)
    bytes += RunBytes(access) * group.shaping.lines;
  // It must stay in the cache for up to a workgroup's whole life.
  if (bytes == 0 || 2 * bytes * occupancy * target.units > target.cache_bytes)
    return;
  auto [ahead, exists] =
      group.lines.Ahead(plan::DivideUp(target.lookahead_bytes, bytes));
  for (const Access& access : runs) {
    graph::Place place = access.place;
    place.layout.strides = access.strides;
    place.layout.strides.push_back(1);
    for (const Port& port : group.Distribute(
             {plan::DivideUp(RunBytes(access), target.segment_bytes)})) {
      Lines::Line line = ahead.Find(port.line);
      line.at.push_back(
          {port.indices.front() *
           (target.segment_bytes / place.layout.element_bytes())});
      group.arrays.Prefetch(place, line.at,
                            group.builder.And(port.exists, exists));
    }
  }
}

}  // namespace morpho::codegen
