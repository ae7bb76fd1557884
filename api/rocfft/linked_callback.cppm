// A callback that is given as compiled code, and linked into the kernels.

module;

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"
#include "morpho/fft.h"

export module morpho.rocfft.linked_callback;

export namespace morpho::rocfft {

// A function with C linkage, and the code that defines it. Both are empty for
// no callback.
struct LinkedCallback {
  std::string name = {};
  std::string code = {};
};

// A copy of what a caller gives; none if any of the three is missing. An error
// for a name that is no identifier, or for too much code.
absl::StatusOr<LinkedCallback> LinkedCallbackOf(const char* name,
                                                const void* code, size_t bytes);

// The body of a callback in source form that calls `callback`, on elements that
// are `real` or complex, and stored in `precision`.
std::string SourceOf(const LinkedCallback& callback, bool stores, bool real,
                     Precision precision);

}  // namespace morpho::rocfft
