module;

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <tuple>
#include <vector>

#include "absl/crc/crc32c.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"

module morpho.runtime.cache.disk_cache;

import morpho.runtime.cache.files;

namespace morpho::runtime {
namespace {

namespace fs = std::filesystem;

// Each is capped on its own, so that a write looks at few files.
constexpr uint32_t kBuckets = 32;
constexpr int64_t kMaxEntryBytes = 64 << 20;

// Calls `visit` if the file at `path` is this user's, and one whole entry.
void Read(const fs::path& path, CacheVisitor visit) {
  struct stat facts;
  if (stat(path.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode) ||
      facts.st_uid != geteuid())
    return;
  const std::string contents = ReadFile(path, kMaxEntryBytes).value_or("");
  std::string_view rest = contents;
  if (const std::optional<CacheEntry> entry = ConsumeEntry(rest))
    visit(entry->first, entry->second);
}

// Removes the least recently used files, but not the last, until the rest fit.
void Trim(const fs::path& bucket, int64_t most_bytes) {
  std::vector<std::tuple<fs::file_time_type, int64_t, fs::path>> files;
  int64_t total = 0;
  std::error_code error;
  for (fs::directory_iterator entry(bucket, error);
       entry != fs::directory_iterator(); entry.increment(error)) {
    const auto bytes = static_cast<int64_t>(entry->file_size(error));
    if (error) continue;
    files.emplace_back(entry->last_write_time(error), bytes, entry->path());
    total += bytes;
  }
  std::ranges::sort(files);
  for (const auto& [time, bytes, path] : files) {
    if (total <= std::max(most_bytes, bytes)) return;
    fs::remove(path, error);
    total -= bytes;
  }
}

}  // namespace

std::optional<DiskCache> DiskCache::FromEnvironment() {
  const fs::path named =
      absl::NullSafeStringView(std::getenv("MORPHO_CACHE_DIR"));
  if (named == "off") return std::nullopt;
  const std::optional<fs::path> folder =
      named.empty() ? UserFolder("XDG_CACHE_HOME", ".cache") : named;
  return folder ? std::optional(DiskCache(*folder)) : std::nullopt;
}

fs::path DiskCache::directory() const {
  // Users who share a directory each get a part that only they can enter.
  return directory_ / absl::StrCat("kernels-", geteuid());
}

fs::path DiskCache::PathOf(std::string_view key) const {
  const auto hash = static_cast<uint32_t>(absl::ComputeCrc32c(key));
  return directory() /
         absl::StrFormat("%02x/%08x-%d", hash % kBuckets, hash, key.size());
}

std::optional<std::string> DiskCache::Get(std::string_view key) const {
  const fs::path path = PathOf(key);
  std::optional<std::string> found;
  Read(path, [&](std::string_view its_key, std::string_view value) {
    if (its_key == key) found = value;
  });
  if (found) utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return found;
}

absl::Status DiskCache::Put(std::string_view key,
                            std::string_view value) const {
  const fs::path path = PathOf(key);
  const fs::path bucket = path.parent_path();
  std::error_code ignored;
  fs::create_directories(directory_, ignored);
  for (const fs::path& directory : {bucket.parent_path(), bucket}) {
    mkdir(directory.c_str(), S_IRWXU);
  }
  absl::Status status =
      ReplaceFile(path, {EntryHeader(key, value), key, value});
  Trim(bucket, most_bytes_ / kBuckets);
  return status;
}

absl::Status DiskCache::CheckWritable() const {
  absl::Status status = Put("", "");
  std::error_code ignored;
  fs::remove(PathOf(""), ignored);
  return status;
}

void DiskCache::ForEach(CacheVisitor visit) const {
  std::error_code error;
  for (fs::recursive_directory_iterator file(directory(), error);
       file != fs::recursive_directory_iterator(); file.increment(error)) {
    Read(file->path(), visit);
  }
}

absl::Status DiskCache::Clear() const {
  std::error_code error;
  fs::remove_all(directory(), error);
  return absl::ErrnoToStatus(error.value(), directory().string());
}

std::string DiskCache::Export() const {
  return MakeArchive([&](CacheVisitor visit) { ForEach(visit); });
}

absl::StatusOr<int> DiskCache::Import(std::string_view archive) const {
  MORPHO_ASSIGN_OR_RETURN(const std::vector<CacheEntry> entries,
                          OpenArchive(archive));
  for (const auto& [key, value] : entries)
    MORPHO_RETURN_IF_ERROR(Put(key, value));
  return static_cast<int>(entries.size());
}

}  // namespace morpho::runtime
