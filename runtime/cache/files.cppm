// Whole files, read and replaced. Every error begins with the path. A path such
// as /dev/stdout or /dev/fd/3 means the descriptor that the process has open,
// and "-" the standard stream.

module;

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.cache.files;

export namespace morpho::runtime {

// `status`, with `path` in front of its message.
absl::Status InFile(std::string_view path, const absl::Status& status);

// The contents of `path`, which may be a pipe, unless it has over `most_bytes`
// or `check_start` refuses its first 64 KiB.
absl::StatusOr<std::string> ReadFile(
    const std::string& path, int64_t most_bytes,
    absl::FunctionRef<absl::Status(std::string_view)> check_start =
        [](std::string_view) { return absl::OkStatus(); });

// Makes `parts`, end to end, the contents of `path`. Anyone who opens it sees
// the old file or the new, and a failure leaves the old one as it was. A link
// stays a link, and a stream is only written to.
absl::Status ReplaceFile(const std::string& path,
                         std::initializer_list<std::string_view> parts);

// Whether writing to `path` adds to a descriptor, a pipe or a device.
bool IsStream(const std::string& path);

// Morpho's folder in the directory that the XDG `variable` names, or else in
// `fallback` within the home directory; nothing if neither is absolute.
std::optional<std::filesystem::path> UserFolder(const char* variable,
                                                std::string_view fallback);

// A file that is whole after each addition, so that what a long job has done
// survives its end.
class GrowingFile {
 public:
  explicit GrowingFile(std::string path) : path_(std::move(path)) {}

  // The first call replaces what the file had.
  absl::Status Append(std::string_view text);

 private:
  std::string path_;
  std::string text_;
};

}  // namespace morpho::runtime
