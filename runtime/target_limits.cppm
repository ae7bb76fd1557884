// The variables with which a user corrects a target.

module;

#include <string_view>

#include "absl/status/statusor.h"

export module morpho.runtime.target_limits;

import morpho.plan;

export namespace morpho::runtime {

// `target` with the last-level cache of MORPHO_LAST_LEVEL_CACHE, and no more
// LDS than MORPHO_LDS_LIMIT. MORPHO_PORTABLE=1 gives it the form of an AMD GPU:
// 64 KiB of LDS for a workgroup, and no relay.
absl::StatusOr<plan::Target> WithUserLimits(plan::Target target);

// The same for the known target `name`.
absl::StatusOr<plan::Target> NamedTarget(std::string_view name);

}  // namespace morpho::runtime
