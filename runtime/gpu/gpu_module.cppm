// Code objects on a GPU, and the launches of their kernels.

module;

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.runtime.gpu.gpu_module;

import morpho.codegen;
import morpho.runtime.device;
import morpho.runtime.gpu.caller;
import morpho.runtime.gpu.compiler;

export namespace morpho::runtime {

// Loads `binaries`, each compiled from one of `entries`. `caller` must outlive
// it.
absl::StatusOr<std::shared_ptr<const Module>> LoadModule(
    const Caller& caller, const Binaries& binaries,
    const std::vector<codegen::Entry>& entries);

}  // namespace morpho::runtime
