// A code object on a GPU, and the launches of its kernels.

module;

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.runtime.gpu.gpu_module;

import morpho.codegen;
import morpho.runtime.device;
import morpho.runtime.gpu.caller;

export namespace morpho::runtime {

// Loads `code`, which was compiled from `entries`. `caller` must outlive it.
absl::StatusOr<std::shared_ptr<const Module>> LoadModule(
    const Caller& caller, const std::string& code,
    const std::vector<codegen::Entry>& entries);

}  // namespace morpho::runtime
