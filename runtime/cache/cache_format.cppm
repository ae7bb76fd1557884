// Compiled kernels as bytes: one entry, as a file of the cache holds it, and a
// versioned archive of many.

module;

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.cache.cache_format;

export namespace morpho::runtime {

// A key and its value.
using CacheEntry = std::pair<std::string_view, std::string_view>;
using CacheVisitor =
    absl::FunctionRef<void(std::string_view, std::string_view)>;

// An entry is this line, the whole key, and the value. So a file's name need
// not be unique, and no key can get another's value.
std::string EntryHeader(std::string_view key, std::string_view value);

// Takes an entry from the start of `bytes`, if it is whole.
std::optional<CacheEntry> ConsumeEntry(std::string_view& bytes);

// An archive of the entries that `for_each` visits.
std::string MakeArchive(absl::FunctionRef<void(CacheVisitor)> for_each);

// An error unless an archive could begin with `start`.
absl::Status CheckArchiveStart(std::string_view start);

// The entries within `archive`; an error if any is damaged.
absl::StatusOr<std::vector<CacheEntry>> OpenArchive(std::string_view archive);

}  // namespace morpho::runtime
