// Checks every element of a huge transform in one sweep, with no second FFT: a
// weighted sum of the output equals another weighted sum of the input, whose
// weights have a closed form. It finds wrong elements, not lost precision.

module;

#include <cstddef>
#include <vector>

#include "absl/status/status.h"
#include "morpho/fft.h"

export module morpho.check.projection;

import morpho.runtime;

export namespace morpho::check {

// An error unless the output of `bed` is the transform of its pattern.
// `problem` is as a case file gives it. `host` is scratch, worth keeping.
absl::Status CheckProjection(const Problem& problem, runtime::Device& device,
                             const runtime::Testbed& bed,
                             std::vector<std::byte>& host);

}  // namespace morpho::check
