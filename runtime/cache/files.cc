module;

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

module morpho.runtime.cache.files;

namespace morpho::runtime {
namespace {

namespace fs = std::filesystem;

// As many as the kernel follows.
constexpr int kMaxLinks = 40;

// Where the links of a path end, whether or not anything is there.
struct Destination {
  fs::path file;
  // If it is one of this process's.
  std::optional<int> descriptor;
};

Destination Follow(const std::string& path, int standard_descriptor) {
  if (path == "-") return {path, standard_descriptor};
  std::error_code ignored;
  fs::path file = path;
  for (int links = 0; links < kMaxLinks; ++links) {
    int descriptor = 0;
    if (absl::SimpleAtoi(file.filename().string(), &descriptor) &&
        fs::equivalent(file.parent_path(), "/proc/self/fd", ignored))
      return {file, descriptor};
    if (!fs::is_symlink(file, ignored)) break;
    file = file.parent_path() / fs::read_symlink(file, ignored);
  }
  return {file, std::nullopt};
}

// Opening a descriptor's path anew would start at the beginning of its file.
std::FILE* Open(const Destination& destination, const char* mode) {
  if (!destination.descriptor)
    return std::fopen(destination.file.c_str(), mode);
  const int copy = fcntl(*destination.descriptor, F_DUPFD_CLOEXEC, 0);
  std::FILE* const file = copy < 0 ? nullptr : fdopen(copy, mode);
  if (file == nullptr && copy >= 0) close(copy);
  return file;
}

// Returns errno, or 0.
int Write(const Destination& destination, const char* mode,
          std::initializer_list<std::string_view> parts) {
  std::FILE* file = Open(destination, mode);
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

absl::StatusOr<std::string> ReadFile(
    const std::string& path, int64_t most_bytes,
    absl::FunctionRef<absl::Status(std::string_view)> check_start) {
  const Destination source = Follow(path, STDIN_FILENO);
  std::FILE* file = Open(source, "rbe");
  if (file == nullptr) return absl::ErrnoToStatus(errno, path);
  const absl::Cleanup closer = [file] { std::fclose(file); };
  absl::Status too_large = absl::InvalidArgumentError(
      absl::StrCat(path, ": larger than the limit of ", most_bytes, " bytes"));
  char block[1 << 16];
  std::string contents(block, std::fread(block, 1, sizeof(block), file));
  if (std::ferror(file) != 0) return absl::ErrnoToStatus(errno, path);
  if (const absl::Status start = check_start(contents); !start.ok())
    return InFile(path, start);
  std::error_code unsized;
  const auto size = static_cast<int64_t>(fs::file_size(path, unsized));
  if (std::ssize(contents) > most_bytes) return too_large;
  if (!unsized && !source.descriptor) {
    if (size > most_bytes) return too_large;
    contents.reserve(size);
  }
  while (const size_t count = std::fread(block, 1, sizeof(block), file)) {
    contents.append(block, count);
    if (std::ssize(contents) > most_bytes) return too_large;
  }
  if (std::ferror(file) != 0) return absl::ErrnoToStatus(errno, path);
  return contents;
}

bool IsStream(const std::string& path) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  return Follow(path, STDOUT_FILENO).descriptor ||
         (fs::exists(status) && !fs::is_regular_file(status));
}

std::optional<std::filesystem::path> UserFolder(const char* variable,
                                                std::string_view fallback) {
  const auto path_in = [](const char* name) {
    return std::filesystem::path(absl::NullSafeStringView(std::getenv(name)));
  };
  for (const std::filesystem::path& base :
       {path_in(variable), path_in("HOME") / fallback}) {
    if (base.is_absolute()) return base / "morpho";
  }
  return std::nullopt;
}

absl::Status GrowingFile::Append(std::string_view text) {
  text_ += text;
  return ReplaceFile(path_, {IsStream(path_) ? text : text_});
}

absl::Status ReplaceFile(const std::string& path,
                         std::initializer_list<std::string_view> parts) {
  const Destination destination = Follow(path, STDOUT_FILENO);
  if (IsStream(path))
    return absl::ErrnoToStatus(Write(destination, "wbe", parts), path);
  std::error_code ignored;
  const fs::path& target = destination.file;
  if (fs::is_symlink(target, ignored)) return absl::ErrnoToStatus(ELOOP, path);
  const fs::file_status old = fs::status(target, ignored);
  const std::string draft =
      target.parent_path() /
      absl::StrCat(".morpho-", getpid(), "-", std::random_device()());
  int error = Write({draft, std::nullopt}, "wbxe", parts);
  if (error == 0 && fs::exists(old))
    fs::permissions(draft, old.permissions(), ignored);
  if (error == 0 && std::rename(draft.c_str(), target.c_str()) != 0)
    error = errno;
  if (error != 0) fs::remove(draft, ignored);
  return absl::ErrnoToStatus(error, path);
}

}  // namespace morpho::runtime
