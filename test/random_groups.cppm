// Seeded groups that cross kind, precision, length, layout and placement.

module;

#include <cstdint>

#include "morpho/group.h"

export module morpho.test.random_groups;

export namespace morpho::test {

GroupProblem RandomGroup(uint64_t seed);

}  // namespace morpho::test
