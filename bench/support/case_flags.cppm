// The flags --cases, --arrays, --random and --seed, by which a tool is given
// its cases.

module;

#include <vector>

#include "absl/status/statusor.h"

export module morpho.bench.support.case_flags;

import morpho.api.text.cases;

export namespace morpho::bench {

// Random cases if a count is given, and otherwise those of --arrays, or else of
// --cases.
absl::StatusOr<std::vector<api::Case>> CasesOfFlags();

}  // namespace morpho::bench
