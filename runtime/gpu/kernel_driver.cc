module;

#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

module morpho.runtime.gpu.kernel_driver;

namespace morpho::runtime {

absl::Status ExplainAbsence(const absl::Status& absence,
                            const char* device_file) {
  const int error = access(device_file, R_OK | W_OK) == 0 ? 0 : errno;
  if (error == ENOENT) return absence;
  for (const char* name : {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                           "CUDA_VISIBLE_DEVICES"}) {
    // Both vendors stop reading the list at what names no device.
    const char* const list = std::getenv(name);
    if (list != nullptr && (*list == '\0' || *list == '-')) return absence;
  }
  return absl::FailedPreconditionError(
      error == 0 ? absl::StrCat(absence.message(), ", although ", device_file,
                                " shows a GPU")
                 : absl::StrCat("cannot open ", device_file, ": ",
                                std::generic_category().message(error),
                                "; is this user in the group that owns it?"));
}

// The driver refuses every request of a process that did not open the file.
bool IsInherited(const char* device_file) {
  namespace fs = std::filesystem;
  constexpr unsigned kGetVersion = _IOR('K', 1, uint64_t);
  std::error_code ignored;
  for (const fs::path& link :
       fs::directory_iterator("/proc/self/fd", ignored)) {
    uint64_t version = 0;
    if (fs::read_symlink(link, ignored) == device_file &&
        ioctl(std::stoi(link.filename()), kGetVersion, &version) != 0 &&
        errno == EBADF)
      return true;
  }
  return false;
}

}  // namespace morpho::runtime
