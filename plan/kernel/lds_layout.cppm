// Lays a kernel's tile out in LDS, padded or swizzled by counting bank
// conflicts.

module;

#include <cstdint>

export module morpho.plan.kernel.lds_layout;

import morpho.plan.kernel;

export namespace morpho::plan {

// A layout for the LDS of `kernel`, in at most `most_bytes`, which hold it
// unpadded.
LdsLayout LayOutLds(const Kernel& kernel, int64_t most_bytes,
                    const Target& target);

}  // namespace morpho::plan
