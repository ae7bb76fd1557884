// Seeded problems that cross every feature with every other.

module;

#include <cstdint>

export module morpho.test.random_trials;

import morpho.test.trial;

export namespace morpho::test {

// A valid trial that crosses kind, rank, length class, layout, placement,
// precision, strategy and target. Some targets have little LDS or cache, or
// small launches, so that small arrays take the paths of huge ones.
Trial RandomTrial(uint64_t seed);

}  // namespace morpho::test
