module;

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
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
#include "base/status_macros.h"

module morpho.runtime.cache.cache_format;

namespace morpho::runtime {
namespace {

// An archive is this, the number of entries and a line end, and then the
// entries.
constexpr std::string_view kArchiveStart = "morpho-kernel-cache 1 ";

absl::StatusOr<int> EntryCount(std::string_view archive) {
  int count = 0;
  if (absl::ConsumePrefix(&archive, kArchiveStart) &&
      absl::SimpleAtoi(archive.substr(0, archive.find('\n')), &count))
    return count;
  return Invalid("not an archive of this version: it does not begin with '",
                 kArchiveStart, "'");
}

}  // namespace

std::string EntryHeader(std::string_view key, std::string_view value) {
  return absl::StrFormat("morpho-kernel 1 %010d %010d %08x\n", key.size(),
                         value.size(),
                         static_cast<uint32_t>(absl::ExtendCrc32c(
                             absl::ComputeCrc32c(key), value)));
}

std::optional<CacheEntry> ConsumeEntry(std::string_view& bytes) {
  const size_t start = EntryHeader("", "").size();
  const std::vector<std::string_view> words =
      absl::StrSplit(bytes.substr(0, start), ' ');
  uint32_t key_bytes = 0;
  uint32_t value_bytes = 0;
  if (words.size() != 5 || !absl::SimpleAtoi(words[2], &key_bytes) ||
      !absl::SimpleAtoi(words[3], &value_bytes) ||
      start + key_bytes + value_bytes > bytes.size()) {
    return std::nullopt;
  }
  const CacheEntry entry = {bytes.substr(start, key_bytes),
                            bytes.substr(start + key_bytes, value_bytes)};
  if (!bytes.starts_with(EntryHeader(entry.first, entry.second)))
    return std::nullopt;
  bytes.remove_prefix(start + key_bytes + value_bytes);
  return entry;
}

std::string MakeArchive(absl::FunctionRef<void(CacheVisitor)> for_each) {
  std::string entries;
  int count = 0;
  for_each([&](std::string_view key, std::string_view value) {
    absl::StrAppend(&entries, EntryHeader(key, value), key, value);
    ++count;
  });
  return absl::StrCat(kArchiveStart, count, "\n", entries);
}

absl::Status CheckArchiveStart(std::string_view start) {
  return EntryCount(start).status();
}

absl::StatusOr<std::vector<CacheEntry>> OpenArchive(std::string_view archive) {
  MORPHO_ASSIGN_OR_RETURN(const int count, EntryCount(archive));
  archive.remove_prefix(archive.find('\n') + 1);
  std::vector<CacheEntry> entries;
  while (const std::optional<CacheEntry> entry = ConsumeEntry(archive))
    entries.push_back(*entry);
  if (std::ssize(entries) != count || !archive.empty()) {
    return absl::DataLossError(
        absl::StrCat("the archive is damaged or cut short after ",
                     entries.size(), " of its ", count, " entries"));
  }
  return entries;
}

}  // namespace morpho::runtime
