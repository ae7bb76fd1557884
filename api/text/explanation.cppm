// A schedule at every level, for `morpho plan --explain` and for graphs.

module;

#include <cstring>
#include <string>

#include "absl/status/statusor.h"

export module morpho.api.text.explanation;

import morpho.plan;
import morpho.runtime;

export namespace morpho::api {

// For each pass its kernels and its IR, and if it is planned, its problem, its
// tree and its route; the IR of each dispatcher; and the source. An error if a
// level does not verify. `compiles` is as for runtime::KernelsOf().
absl::StatusOr<std::string> Explain(const graph::Schedule& schedule,
                                    const plan::Target& target, bool compiles);

}  // namespace morpho::api
