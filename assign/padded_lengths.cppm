// Chooses the lengths at which a convolution is transformed.
module;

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

}  // namespace morpho::assign
