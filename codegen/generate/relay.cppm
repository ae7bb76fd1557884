// A relay runs all passes of a sweep in one launch, so that each slice goes
// from pass to pass while it is in the cache.
//
// - Each workgroup draws a ticket from counter 0. A round of tickets has the
// workgroups of every pass, and in round r, pass p takes slice r - p * lag.
// - Counter 1 + s counts the workgroups that have finished with slice s. A pass
// waits for the passes before it; the first waits until all have finished with
// slice s - ring. Both hold lower tickets, so they are running or done.
// - The pointers advance by s distances, or on a ring by s % ring.

module;

#include <cstdint>
#include <span>

export module morpho.codegen.generate.relay;

import morpho.codegen.ir;
import morpho.plan.problem;

export namespace morpho::codegen {

// What a relay must know of a pass.
struct RelayedPass {
  // The workgroups of one slice.
  int64_t groups = 1;
  plan::PerSide<bool> on_ring = {};
};

// The program that deals out the workgroups of `passes`, which have the threads
// and the occupancy of `first`.
Program GenerateRelay(std::span<const RelayedPass> passes,
                      const Program& first);

}  // namespace morpho::codegen
