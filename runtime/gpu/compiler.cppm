// hipRTC, or NVRTC for an architecture called sm_*. Neither needs a GPU.

module;

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.runtime.gpu.compiler;

export namespace morpho::runtime {

// A code object, and what the compiler said about it.
struct Binary {
  std::string code;
  std::string log;
  // Whether it was found in a cache.
  bool cached = false;
};

// What compiles for `architecture`, exactly enough to key a cache; an error if
// nothing does.
absl::StatusOr<std::string> CompilerName(std::string_view architecture);

// Compiles `source`, and links what is attached to it; an error carries the
// compiler's message.
absl::StatusOr<Binary> Compile(const std::string& source,
                               std::string_view architecture);

// The same, but through a cache in memory and the one on disk. Threads that ask
// for one source at once share its compile.
absl::StatusOr<Binary> CompileOnce(const std::string& source,
                                   std::string_view architecture);

// The same for several, side by side. The cache in memory has the results for
// as long as they are held.
using Binaries = std::vector<std::shared_ptr<const Binary>>;
absl::StatusOr<Binaries> CompileAndHold(std::span<const std::string> sources,
                                        std::string_view architecture);

// Compiles `source`, and replaces what the caches had for it.
absl::StatusOr<Binary> CompileAgain(const std::string& source,
                                    std::string_view architecture);

// What each thread of a kernel needs.
struct Resources {
  int registers = 0;
  int scratch_bytes = 0;
};

// The resources of kernel `index` of `binary`.
absl::StatusOr<Resources> ResourcesOf(const Binary& binary, int index,
                                      std::string_view architecture);

}  // namespace morpho::runtime
