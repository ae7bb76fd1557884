// Through the cache: a pass finds its input in the last-level cache if the pass
// before it has just written it. Each slab then goes through several passes
// before the next is begun, in any of the ways of plan::Launching.

module;

#include <array>
#include <cstdint>
#include <vector>

export module morpho.assign.cache_blocking;

import morpho.assign.plan;
import morpho.plan;

export namespace morpho::assign {

// Makes all passes of `plan` one sweep with `slab` batch items a launch,
// and sizes its temporaries.
void SweepBatch(int64_t slab, const plan::Target& target, Plan& plan);

// Gives `sweep` the slab, the lag and the ring at which it stays in the cache,
// if no pass makes more than `slice_bytes` of a slice. False if there are none.
bool SpaceOut(int64_t slice_bytes, const plan::Target& target, Sweep& sweep);

// How pass `index` of such a sweep is launched, and meets the cache. The cost
// model chooses among sweeps by this, for plans and graphs alike.
plan::Caching CachingOf(const Sweep& sweep, int index, int64_t slice_bytes,
                        const plan::Target& target);

// The work memory that `sweep` needs if it is a relay, and otherwise zero.
int64_t CounterBytes(const Sweep& sweep);

// The bytes of each temporary that one batch item takes.
std::array<int64_t, 2> ItemBytes(const Plan& plan);

// The ways to take `plain`, from SweepBatch(), through the cache, with rough
// cycles; none if it stays there as it is. The kernels are not shaped.
std::vector<Plan> CacheBlocked(const Plan& plain, plan::Launching launching,
                               const plan::Target& target);

}  // namespace morpho::assign
