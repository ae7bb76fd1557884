module;

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"

module morpho.rocfft.logs;

import morpho.base.forks;

namespace morpho::rocfft {
namespace {

constexpr std::pair<Layer, const char*> kPathVariables[] = {
    {Layer::kTrace, "ROCFFT_LOG_TRACE_PATH"},
    {Layer::kBench, "ROCFFT_LOG_BENCH_PATH"},
    {Layer::kProfile, "ROCFFT_LOG_PROFILE_PATH"},
    {Layer::kPlan, "ROCFFT_LOG_PLAN_PATH"},
    {Layer::kCompile, "ROCFFT_LOG_RTC_PATH"}};

Mutex files_mutex;
// By layer; null where it is off.
std::atomic<std::FILE*> files[static_cast<int>(Layer::kCompile) + 1];

std::FILE* Open(const char* variable) {
  const char* path = std::getenv(variable);
  if (path == nullptr || *path == '\0') return stderr;
  if (std::FILE* file = std::fopen(path, "ae")) return file;
  absl::FPrintF(stderr, "morpho: %s is %s\n", variable,
                absl::ErrnoToStatus(errno, path).message());
  return stderr;
}

}  // namespace

void OpenLogs() {
  CloseLogs();
  const char* text = std::getenv("ROCFFT_LAYER");
  const auto mask =
      text == nullptr ? 0 : std::strtoul(text, nullptr, /*base=*/0);
  for (const auto& [layer, variable] : kPathVariables) {
    const int bit = static_cast<int>(layer);
    if ((mask >> bit & 1) != 0) files[bit] = Open(variable);
  }
}

void CloseLogs() {
  const std::scoped_lock lock(files_mutex);
  for (std::atomic<std::FILE*>& slot : files) {
    std::FILE* const file = slot.exchange(nullptr);
    if (file != nullptr && file != stderr) std::fclose(file);
  }
}

bool Logs(Layer layer) { return files[static_cast<int>(layer)] != nullptr; }

void Log(Layer layer, std::string_view line) {
  const std::scoped_lock lock(files_mutex);
  if (std::FILE* const file = files[static_cast<int>(layer)]) {
    absl::FPrintF(file, "%s\n", absl::StripSuffix(line, "\n"));
    std::fflush(file);
  }
}

void LogBench(const Transform& transform) {
  if (Logs(Layer::kBench))
    Log(Layer::kBench, absl::StrCat("rocfft-bench ", FlagsOf(transform)));
}

}  // namespace morpho::rocfft
