// The functions of rocfft.h that concern the whole process.

#include <cstddef>
#include <cstdlib>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/strings/str_cat.h"
#include "morpho/process.h"
#include "rocfft/rocfft.h"

import morpho.base.forks;
import morpho.rocfft.cache_files;
import morpho.rocfft.call;
import morpho.rocfft.logs;

namespace morpho::rocfft {
namespace {

// The layers whose text Morpho writes itself.
constexpr std::pair<Layer, LogTopic> kTopics[] = {
    {Layer::kProfile, LogTopic::kProfile},
    {Layer::kPlan, LogTopic::kPlan},
    {Layer::kCompile, LogTopic::kCompile}};

// What lasts from the first setup to the cleanup that matches it.
class Setup {
 public:
  static Setup& Get() {
    static absl::NoDestructor<Setup> setup;
    // hipFFT never cleans up, and many programs do not.
    [[maybe_unused]] static const int registered =
        std::atexit([] { setup->Leave(/*all=*/true); });
    return *setup;
  }

  void Enter() {
    const std::scoped_lock lock(mutex_);
    if (depth_++ > 0) return;
    OpenLogs();
    for (const auto& [layer, topic] : kTopics) {
      if (Logs(layer))
        SetLogSink(topic, [layer](std::string_view text) { Log(layer, text); });
    }
    cache_path_ = OpenCacheFiles();
  }

  void Leave(bool all) {
    const std::scoped_lock lock(mutex_);
    if (depth_ == 0) return;
    depth_ = all ? 0 : depth_ - 1;
    if (depth_ > 0) return;
    CloseCacheFiles(cache_path_);
    for (const auto& [layer, topic] : kTopics) {
      if (Logs(layer)) SetLogSink(topic, nullptr);
    }
    CloseLogs();
  }

  int depth() {
    const std::scoped_lock lock(mutex_);
    return depth_;
  }

 private:
  Mutex mutex_;
  int depth_ = 0;
  std::string cache_path_;
};

Outcome NotSetUp() {
  return {rocfft_status_failure, "the cache needs rocfft_setup"};
}

}  // namespace
}  // namespace morpho::rocfft

using morpho::rocfft::Call;
using morpho::rocfft::NullArgument;
using morpho::rocfft::Outcome;
using morpho::rocfft::Setup;

rocfft_status rocfft_setup() {
  return Call(__func__, [] {
    Setup::Get().Enter();
    return Outcome();
  });
}

rocfft_status rocfft_cleanup() {
  return Call(__func__, [function = __func__] {
    // Call() would come too late for a trace that this closes.
    if (Setup::Get().depth() == 1)
      morpho::rocfft::Log(morpho::rocfft::Layer::kTrace, function);
    Setup::Get().Leave(/*all=*/false);
    return Outcome();
  });
}

rocfft_status rocfft_get_version_string(char* buffer, size_t bytes) {
  return Call(
      __func__,
      [&]() -> Outcome {
        if (buffer == nullptr)
          return {rocfft_status_failure, "the buffer is null"};
        const std::string version =
            absl::StrCat(rocfft_version_major, ".", rocfft_version_minor, ".",
                         rocfft_version_patch, ".morpho");
        if (bytes <= version.size())
          return {rocfft_status_invalid_arg_value, "the buffer is too short"};
        buffer[version.copy(buffer, bytes)] = '\0';
        return {};
      },
      "buffer", buffer, "bytes", bytes);
}

rocfft_status rocfft_cache_serialize(void** buffer, size_t* buffer_len_bytes) {
  return Call(
      __func__,
      [&] {
        if (buffer == nullptr || buffer_len_bytes == nullptr)
          return NullArgument();
        if (Setup::Get().depth() == 0) return morpho::rocfft::NotSetUp();
        const std::string archive = morpho::ExportKernelCache();
        char* const copy = new char[archive.size()];
        *buffer_len_bytes = archive.copy(copy, archive.size());
        *buffer = copy;
        return Outcome();
      },
      "buffer", buffer);
}

rocfft_status rocfft_cache_buffer_free(void* buffer) {
  const rocfft_status status =
      Call(__func__, [] { return Outcome(); }, "buffer", buffer);
  delete[] static_cast<char*>(buffer);
  return status;
}

rocfft_status rocfft_cache_deserialize(const void* buffer,
                                       size_t buffer_len_bytes) {
  return Call(
      __func__,
      [&]() -> Outcome {
        if (buffer == nullptr || buffer_len_bytes == 0) return NullArgument();
        if (Setup::Get().depth() == 0) return morpho::rocfft::NotSetUp();
        return morpho::ImportKernelCache(
            {static_cast<const char*>(buffer), buffer_len_bytes});
      },
      "buffer", buffer, "buffer_len_bytes", buffer_len_bytes);
}
