// Kernels such as a user writes.
module;

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.bench.support.plain_kernel;

import morpho.runtime;

export namespace morpho::bench {

// The size of a launch.
struct Grid {
  int64_t groups = 1;
  int threads = 1;
  int lds_bytes = 0;
};

// Compiles `source` for `device`, a GPU. The result enqueues its kernel `plain`
// on the default stream, with the three pointers.
absl::StatusOr<std::function<absl::Status()>> SourceKernel(
    runtime::Device& device, const std::string& source, Grid grid,
    const void* in, void* out, const void* table);

// Compiles `body` for `device`, a GPU. The result enqueues it on the default
// stream with a thread for each `i` below `count`. It has the pointers `in`,
// `out` and `table`, and the types Two<T> and Four<T>, whose members are x, y,
// z and w.
absl::StatusOr<std::function<absl::Status()>> PlainKernel(
    runtime::Device& device, std::string_view body, int64_t count,
    const void* in, void* out, const void* table = nullptr);

}  // namespace morpho::bench
