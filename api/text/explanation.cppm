// One plan at every level, for `morpho plan --explain`.

module;

#include <cstring>
#include <string>

#include "absl/status/statusor.h"

export module morpho.api.text.explanation;

import morpho.plan;
import morpho.runtime;

export namespace morpho::api {

// The problem and its tree; for each pass its route, its kernel and its IR; the
// IR of each dispatcher; and the source. An error if a level does not verify.
absl::StatusOr<std::string> Explain(const assign::Schedule& schedule,
                                    const plan::Target& target);

}  // namespace morpho::api
