// The kernels that a user writes around an emitted header.

module;

#include <cstdint>
#include <functional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "morpho/header.h"

export module morpho.bench.support.header_kernel;

import morpho.runtime;

export namespace morpho::bench {

// A circular convolution multiplies by one spectrum, and does not normalise.
enum class HeaderUse { kForward, kInverse, kConvolution };

// Emits `problem` for `device`, a GPU, and compiles a kernel that loads, calls
// it and stores. The result enqueues that for `batch` packed arrays, whose real
// elements take the room of complex ones.
absl::StatusOr<std::function<absl::Status()>> HeaderKernel(
    runtime::Device& device, HeaderProblem problem, HeaderUse use,
    int64_t batch, const void* in, void* out, const void* spectrum = nullptr);

}  // namespace morpho::bench
