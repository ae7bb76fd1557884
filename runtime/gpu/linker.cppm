// Links kernels with callbacks, for the calling thread's current GPU. hipRTC
// links bitcode, and HIP SPIR-V; neither takes a mixture.

module;

#include <string>
#include <type_traits>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/gpu/symbols.h"

export module morpho.runtime.gpu.linker;

import morpho.runtime.gpu.library;

export namespace morpho::runtime {

class Linker {
 public:
  // Each of `callbacks` is LLVM bitcode, SPIR-V, or a Clang bundle of either.
  static absl::StatusOr<Linker> For(Library hiprtc,
                                    std::vector<std::string> callbacks);

  // If so, the kernels must be compiled to SPIR-V too.
  bool takes_spirv() const { return takes_spirv_; }

  // The code object of the callbacks and of `program`, which hipRTC has
  // compiled with -fgpu-rdc.
  absl::StatusOr<std::string> Link(void* program) const;

 private:
  std::vector<std::string> callbacks_;
  bool takes_spirv_ = false;

#define MORPHO_ONE(member, name, ...) \
  std::add_pointer_t<__VA_ARGS__> member##_ = nullptr;
#define MORPHO_BOTH(member, hiprtc, hip, ...) \
  MORPHO_ONE(member, hip, __VA_ARGS__)
  MORPHO_BITCODE_FUNCTIONS(MORPHO_ONE)
  MORPHO_LINKER_FUNCTIONS(MORPHO_BOTH)
#undef MORPHO_BOTH
#undef MORPHO_ONE
};

}  // namespace morpho::runtime
