// Tells each workgroup of a kernel that takes any length which member of a
// group it serves, and holds the members' tables.

module;

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.runtime.roster;

import morpho.assign.families;
import morpho.plan;
import morpho.runtime.device;
import morpho.runtime.loading;

export namespace morpho::runtime {

struct Roster {
  int64_t groups = 0;
  Memory memory = {};
  // All that the kernel is given.
  std::vector<Region> tables = {};
};

// For `members` of `group`, whose kernel is `loaded`.
absl::StatusOr<Roster> MakeRoster(Device& device, const plan::Group& group,
                                  std::span<const int> members,
                                  const Loaded& loaded);

}  // namespace morpho::runtime
