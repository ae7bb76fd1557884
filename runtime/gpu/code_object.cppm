// The notes in an AMD code object.

module;

#include <string_view>

#include "absl/status/statusor.h"

export module morpho.runtime.gpu.code_object;

export namespace morpho::runtime {

// The number under `key`, which every kernel has, in the notes on kernel
// `index` of `code`.
absl::StatusOr<int> KernelNote(std::string_view code, int index,
                               std::string_view key);

}  // namespace morpho::runtime
