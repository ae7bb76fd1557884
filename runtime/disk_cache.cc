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
#include <utility>
#include <vector>

#include "absl/crc/crc32c.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "tools/status_macros.h"

module morpho.runtime.disk_cache;

import morpho.runtime.files;

namespace morpho::runtime {
namespace {

namespace fs = std::filesystem;

// Each is capped on its own, so that a write looks at few files.
constexpr uint32_t kBuckets = 32;
constexpr int64_t kMaxEntryBytes = 64 << 20;
// An archive is this, the number of entries and a line end, and then the
// entries.
constexpr std::string_view kArchiveStart = "morpho-kernel-cache 1 ";

// An entry is this line, the whole key, and the value. So a file's name need
// not be unique, and no key can get another's value.
std::string Header(std::string_view key, std::string_view value) {
  return absl::StrFormat("morpho-kernel 1 %010d %010d %08x\n", key.size(),
                         value.size(),
                         static_cast<uint32_t>(absl::ExtendCrc32c(
                             absl::ComputeCrc32c(key), value)));
}

using Entry = std::pair<std::string_view, std::string_view>;

// Takes a key and its value from the start of `bytes`, if they are whole.
std::optional<Entry> Consume(std::string_view& bytes) {
  const size_t start = Header("", "").size();
  const std::vector<std::string_view> words =
      absl::StrSplit(bytes.substr(0, start), ' ');
  uint32_t key_bytes = 0;
  uint32_t value_bytes = 0;
  if (words.size() != 5 || !absl::SimpleAtoi(words[2], &key_bytes) ||
      !absl::SimpleAtoi(words[3], &value_bytes) ||
      start + key_bytes + value_bytes > bytes.size()) {
    return std::nullopt;
  }
  const Entry entry = {bytes.substr(start, key_bytes),
                       bytes.substr(start + key_bytes, value_bytes)};
  if (!bytes.starts_with(Header(entry.first, entry.second)))
    return std::nullopt;
  bytes.remove_prefix(start + key_bytes + value_bytes);
  return entry;
}

// Calls `visit` if the file at `path` is this user's, and one whole entry.
void Read(const fs::path& path,
          absl::FunctionRef<void(std::string_view, std::string_view)> visit) {
  struct stat facts;
  if (stat(path.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode) ||
      facts.st_uid != geteuid())
    return;
  const std::string contents = ReadFile(path, kMaxEntryBytes).value_or("");
  std::string_view rest = contents;
  if (const std::optional<Entry> entry = Consume(rest))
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
  const auto variable = [](const char* name) {
    const char* text = std::getenv(name);
    return fs::path(text != nullptr ? text : "");
  };
  const fs::path named = variable("MORPHO_CACHE_DIR");
  if (named == "off") return std::nullopt;
  if (!named.empty()) return DiskCache(named);
  for (const fs::path& base :
       {variable("XDG_CACHE_HOME"), variable("HOME") / ".cache"}) {
    if (base.is_absolute()) return DiskCache(base / "morpho");
  }
  return std::nullopt;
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
  absl::Status status = ReplaceFile(path, {Header(key, value), key, value});
  Trim(bucket, most_bytes_ / kBuckets);
  return status;
}

absl::Status DiskCache::CheckWritable() const {
  absl::Status status = Put("", "");
  std::error_code ignored;
  fs::remove(PathOf(""), ignored);
  return status;
}

void DiskCache::ForEach(
    absl::FunctionRef<void(std::string_view, std::string_view)> visit) const {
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
  std::string entries;
  int count = 0;
  ForEach([&](std::string_view key, std::string_view value) {
    absl::StrAppend(&entries, Header(key, value), key, value);
    ++count;
  });
  return absl::StrCat(kArchiveStart, count, "\n", entries);
}

absl::StatusOr<int> DiskCache::Import(std::string_view archive) const {
  int count = 0;
  if (!absl::ConsumePrefix(&archive, kArchiveStart) ||
      !absl::SimpleAtoi(archive.substr(0, archive.find('\n')), &count)) {
    return absl::InvalidArgumentError(
        absl::StrCat("not an archive of this version: it does not begin with '",
                     kArchiveStart, "'"));
  }
  archive.remove_prefix(archive.find('\n') + 1);
  std::vector<Entry> entries;
  while (const std::optional<Entry> entry = Consume(archive))
    entries.push_back(*entry);
  if (std::ssize(entries) != count || !archive.empty()) {
    return absl::DataLossError(
        absl::StrCat("the archive is damaged or cut short after ",
                     entries.size(), " of its ", count, " entries"));
  }
  for (const auto& [key, value] : entries)
    MORPHO_RETURN_IF_ERROR(Put(key, value));
  return count;
}

}  // namespace morpho::runtime
