// Whether bricks hold each element of a field exactly once.

module;

#include "absl/status/status.h"

export module morpho.plan.bricks.cover;

import morpho.plan;
import morpho.plan.bricks.field;

export namespace morpho::plan {

// An error names a brick that is out of range, overlaps another, or borders on
// a hole.
absl::Status CheckCover(const Field& field, Side side);

}  // namespace morpho::plan
