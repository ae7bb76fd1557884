// Tells each workgroup of a kernel that takes any length which member of a
// group it serves, and holds the members' tables.

module;

#include <span>

#include "absl/status/statusor.h"

export module morpho.runtime.kernels.roster;

import morpho.assign.families;
import morpho.plan;
import morpho.runtime.device;
import morpho.runtime.kernels.loading;

export namespace morpho::runtime {

// Makes `loaded`, which is `kernel`, run `members` of `group`. It returns the
// memory that this needs.
absl::StatusOr<Memory> AddRoster(Device& device, const plan::Group& group,
                                 std::span<const int> members,
                                 const plan::Kernel& kernel, Loaded& loaded);

}  // namespace morpho::runtime
