// Runs only the last workgroup of a kernel in the simulator, on memory that is
// reserved but never touched. That shows what a plan does with any size of
// array.

module;

#include <cstdint>

#include "absl/status/statusor.h"

export module morpho.test.last_groups;

import morpho.plan;
import morpho.runtime;
import morpho.test.profile;

export namespace morpho::test {

struct Reach {
  // The end of the furthest access to each array, in bytes.
  int64_t input = 0;
  int64_t output = 0;
  Profile profile;
};

// An error if any launch of `plan` is past the limits of `target`, or if
// the last workgroup of a pass breaks a rule of the simulator.
absl::StatusOr<Reach> RunLastGroups(const assign::Plan& plan,
                                    const plan::Target& target);

}  // namespace morpho::test
