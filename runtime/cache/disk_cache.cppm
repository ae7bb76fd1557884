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
#include "absl/status/statusor.h"

export module morpho.runtime.cache.disk_cache;

import morpho.runtime.cache.cache_format;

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

  // An error that says why, if Put() would fail now.
  absl::Status CheckWritable() const;

  // Where this user's entries are.
  std::filesystem::path directory() const;

  // Calls `visit` with the key and the value of each entry that is whole.
  void ForEach(CacheVisitor visit) const;

  // Removes this user's entries, and nothing else.
  absl::Status Clear() const;

  // All entries as one versioned archive.
  std::string Export() const;

  // Adds the entries of `archive` and returns how many; none if any is damaged.
  absl::StatusOr<int> Import(std::string_view archive) const;

 private:
  std::filesystem::path PathOf(std::string_view key) const;

  std::filesystem::path directory_;
  int64_t most_bytes_;
};

}  // namespace morpho::runtime
