// What can be told from the pointers of an execution before anything runs.

module;

#include <cstdint>

#include "absl/status/status.h"

export module morpho.runtime.argument_checks;

import morpho.assign;
import morpho.plan;
import morpho.runtime.kernels.plan_launches;

export namespace morpho::runtime {

// An error that names the argument, unless `schedule` can run with them all.
absl::Status CheckArguments(const assign::Schedule& schedule,
                            const Arguments& arguments);

// The same for the two arrays of `group`, and its work buffer of `work_bytes`.
absl::Status CheckArguments(const plan::Group& group, int64_t work_bytes,
                            const Arguments& arguments);

// Whether `pointer` is a multiple of `bytes`.
bool IsAligned(const void* pointer, int bytes);

// Whether the caller's arrays are aligned for the accesses that move both parts
// of an element at once.
bool IsAlignedForPairs(const assign::Schedule& schedule,
                       const Arguments& arguments);

}  // namespace morpho::runtime
