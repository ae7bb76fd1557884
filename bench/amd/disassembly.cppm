// The instructions of an AMD code object, as text.

module;

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.bench.amd.disassembly;

export namespace morpho::bench {

// Those of the kernel `name` in `code`, which was compiled for `architecture`.
absl::StatusOr<std::vector<std::string>> Disassemble(
    std::string_view code, const std::string& name,
    std::string_view architecture);

}  // namespace morpho::bench
