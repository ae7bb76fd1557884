// What memory accesses cost on a target, counted from their addresses.

module;

#include <cstdint>

export module morpho.test.profile;

import morpho.plan;
import morpho.runtime.sim.interpreter;

export namespace morpho::test {

// The sums over the accesses that were added.
struct Profile {
  // The cycles of all LDS accesses, and what they would be with no conflicts.
  int64_t lds_cycles = 0;
  int64_t ideal_lds_cycles = 0;
  // The cache lines that each wave's accesses to the arrays touch, and the
  // bytes that they move.
  int64_t transactions = 0;
  int64_t useful_bytes = 0;

  void Add(const runtime::Access& access, const plan::Target& target);
};

}  // namespace morpho::test
