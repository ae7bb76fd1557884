// What can be told from the pointers of an execution before anything runs.

module;

#include "absl/status/statusor.h"

export module morpho.runtime.argument_checks;

import morpho.graph.planning.schedule;
import morpho.runtime.kernels.launches;
import morpho.runtime.kernels.loading;

export namespace morpho::runtime {

// What kernels `schedule` needs to run with `arguments`; or an error that names
// the one that it cannot run with.
absl::StatusOr<Needs> CheckArguments(const graph::Schedule& schedule,
                                     const Arguments& arguments);

}  // namespace morpho::runtime
