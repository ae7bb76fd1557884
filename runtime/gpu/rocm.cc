module;

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

module morpho.runtime.gpu.rocm;

import morpho.base.forks;

namespace morpho::runtime {
namespace {

namespace fs = std::filesystem;

Mutex preference_mutex;

std::string& Preference() {
  static absl::NoDestructor<std::string> path;
  return *path;
}

// Empty if none is.
std::string PreferredPath() {
  const std::scoped_lock lock(preference_mutex);
  return Preference();
}

std::vector<Library> LoadedHips() {
  return Library::Loaded("libamdhip64", "hipInit");
}

// Any call of HIP's would start it, but HSA's only fail until it has been.
bool IsStarted(Library hip) {
  int (*for_each_agent)(int (*)(uint64_t, void*), void*) = nullptr;
  hip.Bind(for_each_agent, "hsa_iterate_agents");
  return for_each_agent != nullptr &&
         for_each_agent([](uint64_t, void*) { return 0; }, nullptr) == 0;
}

std::optional<Library> LoadedHip() {
  std::vector<Library> hips = LoadedHips();
  if (hips.empty()) return std::nullopt;
  std::ranges::reverse(hips);
  return std::ranges::max(hips, {}, [](const Library& hip) {
    std::error_code ignored;
    return std::pair(IsStarted(hip),
                     fs::equivalent(hip.Path(), PreferredPath(), ignored));
  });
}

}  // namespace

void PreferHip(std::string path) {
  const std::scoped_lock lock(preference_mutex);
  Preference() = std::move(path);
}

bool HasHip() { return !LoadedHips().empty(); }

absl::StatusOr<Library> OpenHip() {
  if (std::optional<Library> loaded = LoadedHip()) return *std::move(loaded);
  const std::string preferred = PreferredPath();
  return preferred.empty()
             ? Library::Open(
                   {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so"})
             : Library::Open({preferred});
}

// Where ROCm is reached by a RUNPATH, nothing but HIP's place tells where it
// is.
absl::StatusOr<Library> OpenHiprtc() {
  const std::optional<Library> loaded = LoadedHip();
  const fs::path hip = loaded ? loaded->Path() : fs::path(PreferredPath());
  if (hip.empty())
    return Library::Open({"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so"});
  // As ".so.7". PyTorch's wheels have no version in their files' names.
  const std::string file = hip.filename();
  const std::string name =
      "libhiprtc" + file.substr(std::min(file.find(".so"), file.size()));
  for (const std::string& each : {name, std::string("libhiprtc.so")}) {
    absl::StatusOr<Library> beside =
        Library::Open({(hip.parent_path() / each).string()});
    if (!absl::IsUnavailable(beside.status())) return beside;
  }
  return Library::Open({name});
}

absl::Status CheckOneHip() {
  std::vector<Library> hips = LoadedHips();
  std::erase_if(hips, [](const Library& hip) { return !IsStarted(hip); });
  if (hips.size() < 2) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "this process has started two HIP runtimes, ", hips[0].Path().string(),
      " and ", hips[1].Path().string(),
      ", which cannot share memory or streams; import the framework before "
      "anything uses the GPU"));
}

}  // namespace morpho::runtime
