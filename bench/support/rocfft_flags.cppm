// A problem as rocfft-bench takes it: by flags, or as a token.

module;

#include <optional>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.bench.support.rocfft_flags;

import morpho.api.text.cases;
import morpho.rocfft.transform;

export namespace morpho::bench {

struct RocfftRun {
  rocfft::Transform transform;
  int trials = 1;
};

// Takes rocfft-bench's flags and their values out of `arguments`. Nothing if
// there are none. Abseil's flags cannot have several values.
absl::StatusOr<std::optional<RocfftRun>> TakeRocfftFlags(
    std::vector<char*>& arguments);

// The same transform as a case. Offsets are dropped, as they move no work.
absl::StatusOr<api::Case> CaseOf(const rocfft::Transform& transform);

}  // namespace morpho::bench
