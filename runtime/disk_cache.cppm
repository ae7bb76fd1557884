// Compiled kernels on disk. Any number of processes can share a directory with
// no lock, and whatever is wrong with it is only a miss.

module;

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"

export module morpho.runtime.disk_cache;

export namespace morpho::runtime {

class DiskCache {
 public:
  // The least recently used entries go once there are about `most_bytes`.
  explicit DiskCache(std::filesystem::path directory,
                     int64_t most_bytes = int64_t{2} << 30)
      : directory_(std::move(directory)), most_bytes_(most_bytes) {}

  // The cache in MORPHO_CACHE_DIR, or else in the XDG cache directory. Nothing
  // if that variable is "off".
  static std::optional<DiskCache> FromEnvironment();

  // The value that this user put under `key`, if it is whole.
  std::optional<std::string> Get(std::string_view key) const;

  absl::Status Put(std::string_view key, std::string_view value) const;

 private:
  std::filesystem::path PathOf(std::string_view key) const;

  std::filesystem::path directory_;
  int64_t most_bytes_;
};

}  // namespace morpho::runtime
