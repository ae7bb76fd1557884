// Questions for AMD's code object manager, on which hipRTC is built.

module;

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.gpu.code_object;

export namespace morpho::runtime {

// An error unless the installed hipRTC can compile for `architecture`. It must
// be asked first, because it crashes on a name that it does not know.
absl::Status CheckAmdArchitecture(std::string_view architecture);

// The number under `key` in the notes on kernel `index` of `code`.
absl::StatusOr<int> KernelNote(std::string_view code, int index,
                               const char* key);

}  // namespace morpho::runtime
