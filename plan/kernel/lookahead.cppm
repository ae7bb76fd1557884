// Which of a later workgroup's input a kernel prefetches.

export module morpho.plan.kernel.lookahead;

import morpho.plan.kernel;

export namespace morpho::plan {

// For `kernel`, which is lowered from `route` and has its lines. There is none
// unless its tile is a plain box in memory that is not in the cache.
Lookahead LookaheadOf(const Kernel& kernel, const Route& route,
                      const Target& target);

}  // namespace morpho::plan
