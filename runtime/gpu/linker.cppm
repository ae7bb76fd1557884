// hipRTC's linker, which makes code for the calling thread's current GPU.

module;

#include <span>
#include <string>

#include "absl/status/statusor.h"

export module morpho.runtime.gpu.linker;

import morpho.runtime.gpu.library;

export namespace morpho::runtime {

// The code object of `program`, which `hiprtc` has compiled with -fgpu-rdc, and
// of `callbacks`: each LLVM bitcode, a Clang bundle of that, or SPIR-V.
absl::StatusOr<std::string> Link(Library hiprtc, void* program,
                                 std::span<const std::string> callbacks);

}  // namespace morpho::runtime
