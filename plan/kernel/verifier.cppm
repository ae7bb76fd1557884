// Checks the rules that the generator relies on in a kernel.

module;

#include "absl/status/status.h"

export module morpho.plan.kernel.verifier;

import morpho.plan.kernel;

export namespace morpho::plan {

// An error that names the first rule that `kernel` breaks:
// - Each step takes the tile's digits as the one before left them, once each,
// and a stage uses only those and the loops.
// - A butterfly's digit is held.
// - Each exchange gives every element a cell of its own, within the LDS.
// - A workgroup is whole waves, and fits `target`.
absl::Status Verify(const Kernel& kernel, const Target& target);

}  // namespace morpho::plan
