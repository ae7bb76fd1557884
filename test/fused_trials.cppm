// Seeded problems that cross the fused operations with each other, and with all
// that RandomTrial() varies.
module;

#include <cstdint>

export module morpho.test.fused_trials;

import morpho.test.trial;

export namespace morpho::test {

// Each trial of a family has its feature, and often those that go with it.
enum class Family { kPadded, kTyped, kTrigonometric, kConvolution };

// A valid trial of `family`.
Trial RandomTrial(Family family, uint64_t seed);

}  // namespace morpho::test
