module;

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "morpho/process.h"

module morpho.rocfft.cache_files;

import morpho.rocfft.logs;
import morpho.runtime.cache.cache_format;
import morpho.runtime.cache.files;

namespace morpho::rocfft {
namespace {

constexpr int64_t kMaxFileBytes = int64_t{4} << 30;

std::string Variable(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? text : "";
}

// Whether the file may be replaced: it is missing, empty or Morpho's. It could
// be rocFFT's own.
bool Import(const std::string& path) {
  const absl::StatusOr<std::string> bytes =
      runtime::ReadFile(path, kMaxFileBytes, [](std::string_view start) {
        return start.empty() ? absl::OkStatus()
                             : runtime::CheckArchiveStart(start);
      });
  if (absl::IsNotFound(bytes.status()) || (bytes.ok() && bytes->empty()))
    return true;
  const absl::Status status =
      bytes.ok() ? ImportKernelCache(*bytes) : bytes.status();
  if (!status.ok())
    Log(Layer::kCompile,
        absl::StrCat("passed over ", path, ": ", status.message()));
  return status.ok() || absl::IsDataLoss(status);
}

}  // namespace

std::string OpenCacheFiles() {
  std::string path = Variable("ROCFFT_RTC_CACHE_PATH");
  const KernelCachePolicy policy = {
      .reads = Variable("ROCFFT_RTC_CACHE_READ_DISABLE").empty(),
      .writes = Variable("ROCFFT_RTC_CACHE_WRITE_DISABLE").empty(),
      .uses_disk = path != ":memory:"};
  SetKernelCachePolicy(policy);
  if (const std::string shipped = Variable("ROCFFT_RTC_SYS_CACHE_PATH");
      !shipped.empty())
    Import(shipped);
  if (path.empty() || !policy.uses_disk || !Import(path) || !policy.writes)
    path.clear();
  return path;
}

void CloseCacheFiles(const std::string& path) {
  // Another process may have added to the file since it was read.
  if (!path.empty() && Import(path)) {
    const absl::Status status =
        runtime::ReplaceFile(path, {ExportKernelCache()});
    if (!status.ok())
      Log(Layer::kCompile, absl::StrCat("not written: ", status.message()));
  }
  SetKernelCachePolicy({});
}

}  // namespace morpho::rocfft
