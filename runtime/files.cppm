// Whole files, read and replaced. Every error begins with the path.

module;

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.files;

export namespace morpho::runtime {

// `status`, with `path` in front of its message.
absl::Status InFile(std::string_view path, const absl::Status& status);

// The contents of `path`, which may be a pipe, unless it has over `most_bytes`.
absl::StatusOr<std::string> ReadFile(const std::string& path,
                                     int64_t most_bytes);

// Makes `parts`, end to end, the contents of `path`. Anyone who opens it sees
// the old file or the new, and a failure leaves the old one as it was.
absl::Status ReplaceFile(const std::string& path,
                         std::initializer_list<std::string_view> parts);

}  // namespace morpho::runtime
