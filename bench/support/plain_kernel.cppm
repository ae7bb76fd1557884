// An elementwise kernel such as a user of the vendor's library writes.
module;

#include <cstdint>
#include <functional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.bench.support.plain_kernel;

import morpho.runtime;

export namespace morpho::bench {

// Compiles `body` for `device`, a GPU. The result enqueues it on the default
// stream with a thread for each `i` below `count`. It has the pointers `in`,
// `out` and `table`, and the types Two<T> and Four<T>, whose members are x, y,
// z and w.
absl::StatusOr<std::function<absl::Status()>> PlainKernel(
    runtime::Device& device, std::string_view body, int64_t count,
    const void* in, void* out, const void* table = nullptr);

}  // namespace morpho::bench
