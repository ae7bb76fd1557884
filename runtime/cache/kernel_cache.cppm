// The process's compiled kernels: those in its memory, and behind them those on
// disk. Everything here is thread-safe.

module;

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"

export module morpho.runtime.cache.kernel_cache;

export namespace morpho::runtime {

// Memory holds about this much, besides what was imported: some hundreds of
// plans. The oldest go first.
inline constexpr int64_t kKernelMemoryBytes = 64 << 20;

// What FindKernel() and KeepKernel() do.
struct CachePolicy {
  bool reads = true;
  bool writes = true;
  bool uses_memory = true;
  bool uses_disk = true;
};
void SetCachePolicy(CachePolicy policy);

// What was kept under `key`, if it still is.
std::optional<std::string> FindKernel(const std::string& key);

// Replaces what was kept under `key`. A disk that takes nothing is only logged.
void KeepKernel(const std::string& key, const std::string& value);

// An archive of the kernels in memory.
std::string ExportKernels();

// Keeps the kernels of `archive` in memory for good; none if any is damaged.
absl::Status ImportKernels(std::string_view archive);

}  // namespace morpho::runtime
