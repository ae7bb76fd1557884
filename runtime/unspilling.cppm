// The cost model only estimates what registers a kernel needs. The code object
// tells, so a kernel that has spilled is replaced before it ever runs.

module;

#include <memory>

#include "absl/status/statusor.h"

export module morpho.runtime.unspilling;

import morpho.assign;
import morpho.plan;

export namespace morpho::runtime {

// Gives `schedule` kernels that use no scratch memory, if `target` shuns that.
// A kernel that does is given fewer waves, and then other shapes. With a
// callback, whose own needs are not known, or if every shape spills, nothing
// changes. The kernels need not be compiled again while the result is held.
absl::StatusOr<std::shared_ptr<const void>> Unspill(assign::Schedule& schedule,
                                                    const plan::Target& target);

}  // namespace morpho::runtime
