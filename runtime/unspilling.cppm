// The cost model only estimates what registers a kernel needs. The code object
// tells, so a kernel that has spilled is replaced before it ever runs.

module;

#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

export module morpho.runtime.unspilling;

import morpho.assign;
import morpho.plan;

export namespace morpho::runtime {

// Makes of a schedule that is newly shaped the one that is to run.
using Adapter = absl::FunctionRef<void(assign::Schedule&)>;

// Gives `schedule` kernels that use no scratch memory, if `target` shuns that.
// A kernel that does is given fewer waves, then other shapes, then convolutions
// for its large primes, and last other
// passes that need no more work memory. With a callback, whose own needs are
// not known, or if all of those spill, nothing changes. The kernels need not be
// compiled again while the result is held.
absl::StatusOr<std::shared_ptr<const void>> Unspill(
    assign::Schedule& schedule, const plan::Target& target,
    Adapter adapt = [](assign::Schedule&) {});

}  // namespace morpho::runtime
