module;

#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <initializer_list>
#include <random>
#include <string>
#include <string_view>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

module morpho.runtime.files;

namespace morpho::runtime {
namespace {

namespace fs = std::filesystem;

// Returns errno, or 0.
int Write(const std::string& path, const char* mode,
          std::initializer_list<std::string_view> parts) {
  std::FILE* file = std::fopen(path.c_str(), mode);
  if (file == nullptr) return errno;
  int error = 0;
  for (const std::string_view part : parts) {
    if (error == 0 && !part.empty() &&
        std::fwrite(part.data(), part.size(), 1, file) != 1) {
      error = errno;
    }
  }
  return std::fclose(file) != 0 && error == 0 ? errno : error;
}

}  // namespace

absl::Status InFile(std::string_view path, const absl::Status& status) {
  return absl::Status(status.code(),
                      absl::StrCat(path, ": ", status.message()));
}

absl::StatusOr<std::string> ReadFile(const std::string& path,
                                     int64_t most_bytes) {
  std::FILE* file = std::fopen(path.c_str(), "rbe");
  if (file == nullptr) return absl::ErrnoToStatus(errno, path);
  const absl::Cleanup close = [file] { std::fclose(file); };
  absl::Status too_large = absl::InvalidArgumentError(
      absl::StrCat(path, ": larger than the limit of ", most_bytes, " bytes"));
  std::string contents;
  std::error_code unsized;
  if (const auto size = static_cast<int64_t>(fs::file_size(path, unsized));
      !unsized) {
    if (size > most_bytes) return too_large;
    contents.reserve(size);
  }
  char block[1 << 16];
  while (const size_t count = std::fread(block, 1, sizeof(block), file)) {
    contents.append(block, count);
    if (std::ssize(contents) > most_bytes) return too_large;
  }
  if (std::ferror(file) != 0) return absl::ErrnoToStatus(errno, path);
  return contents;
}

absl::Status ReplaceFile(const std::string& path,
                         std::initializer_list<std::string_view> parts) {
  std::error_code ignored;
  const fs::file_status old = fs::status(path, ignored);
  // A pipe or a device cannot be renamed over.
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    return absl::ErrnoToStatus(Write(path, "wbe", parts), path);
  }
  const fs::path target =
      fs::exists(old) ? fs::canonical(path, ignored) : fs::path(path);
  const std::string draft =
      target.parent_path() /
      absl::StrCat(".morpho-", getpid(), "-", std::random_device()());
  int error = Write(draft, "wbxe", parts);
  if (error == 0 && fs::exists(old))
    fs::permissions(draft, old.permissions(), ignored);
  if (error == 0 && std::rename(draft.c_str(), target.c_str()) != 0)
    error = errno;
  if (error != 0) fs::remove(draft, ignored);
  return absl::ErrnoToStatus(error, path);
}

}  // namespace morpho::runtime
