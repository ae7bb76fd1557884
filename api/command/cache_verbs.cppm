// `morpho cache` and `morpho precompile`.

module;

#include <span>
#include <string>

#include "absl/status/status.h"
#include "morpho/fft.h"

export module morpho.command.cache_verbs;

import morpho.plan;

export namespace morpho::command {

// Does what "list", "clear", "export FILE" or "import FILE" says to the kernel
// cache.
absl::Status ManageCache(std::span<const std::string> words);

// Compiles the plans of the case file `cases` for `target` into the kernel
// cache.
absl::Status PrecompileCases(const std::string& cases, Strategy strategy,
                             const plan::Target& target);

}  // namespace morpho::command
