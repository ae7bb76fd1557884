// Every process learns the others' bricks.

module;

#include "absl/status/statusor.h"

export module morpho.runtime.bricks.gathering;

import morpho.plan.bricks;
import morpho.runtime.bricks.transport;

export namespace morpho::runtime {

// `own`, with the bricks of all processes. An error if they do not all have the
// same transform, counting whether it is `backward`.
absl::StatusOr<plan::Field> GatherField(const plan::Field& own, bool backward,
                                        Transport& transport);

}  // namespace morpho::runtime
