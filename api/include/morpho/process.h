// What all plans of a process share: the cache of compiled kernels, and the
// logs. Everything here is thread-safe.

#ifndef MORPHO_PROCESS_H_
#define MORPHO_PROCESS_H_

#include <functional>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace morpho {

// How the kernel cache is used from now on.
struct KernelCachePolicy {
  // Whether kernels are looked for before they are compiled, and kept after.
  bool reads = true;
  bool writes = true;
  // Whether the directory MORPHO_CACHE_DIR serves, besides memory.
  bool uses_disk = true;
};
void SetKernelCachePolicy(KernelCachePolicy policy);

// An archive of the kernels that this process has imported or lately used, in
// the format of `morpho cache export`.
std::string ExportKernelCache();

// Adds the kernels of an archive to this process; none if any is damaged. They
// will run on the GPU, so the archive must be trusted.
absl::Status ImportKernelCache(std::string_view archive);

// The topics of the variable MORPHO_LOG.
enum class LogTopic { kTrace, kPlan, kBench, kProfile, kCompile, kRegions };

// Gives each text of `topic` to `sink`, whatever MORPHO_LOG says, until a null
// sink replaces it. Any thread may call the sink, but only one at a time; it
// must not call Morpho.
void SetLogSink(LogTopic topic, std::function<void(std::string_view)> sink);

}  // namespace morpho

#endif  // MORPHO_PROCESS_H_
