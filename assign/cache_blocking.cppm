// Through the cache: a pass finds its input in the last-level cache if the pass
// before it has just written it. Each slab then goes through several passes
// before the next is begun, in any of the ways of plan::Launching.

module;

#include <array>
#include <cstdint>
#include <vector>

export module morpho.assign.cache_blocking;

import morpho.assign.schedule;
import morpho.plan;

export namespace morpho::assign {

// Makes all passes of `schedule` one sweep with `slab` batch items a launch,
// and sizes its temporaries.
void SweepBatch(int64_t slab, const plan::Target& target, Schedule& schedule);

// The bytes of each temporary that one batch item takes.
std::array<int64_t, 2> ItemBytes(const Schedule& schedule);

// The ways to take `plain`, from SweepBatch(), through the cache, with rough
// cycles; none if it stays there as it is. The kernels are not shaped.
std::vector<Schedule> CacheBlocked(const Schedule& plain,
                                   plan::Launching launching,
                                   const plan::Target& target);

}  // namespace morpho::assign
