// Chooses the lengths that data is padded to, as for a convolution.
module;

#include <cstdint>

#include "absl/status/statusor.h"

export module morpho.assign.padded_lengths;

import morpho.assign;
import morpho.plan;

export namespace morpho::assign {

// The padding of `convolution`, from plan::Complete(), that the cost model
// finds fastest on `target` for its stand-in. The latest searches are
// remembered.
absl::StatusOr<plan::Padding> BestPadding(const plan::Convolution& convolution,
                                          const plan::Target& target,
                                          Strategy strategy);

// The length from `least` on at which a large batch of `kind` is fastest on
// `target`, of those with small factors. `least` is from 1 to 2^39.
int64_t FastLength(int64_t least, plan::Kind kind, const plan::Target& target);

}  // namespace morpho::assign
