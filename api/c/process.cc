// The C API's functions for morpho/process.h.

#include "morpho/process.h"

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "base/status_macros.h"
#include "morpho.h"

import morpho.c.boundary;

using morpho::c::Call;
using morpho::c::NotNull;

morpho_status morpho_set_kernel_cache_policy(int reads, int writes,
                                             int uses_disk) {
  return Call([&] {
    morpho::SetKernelCachePolicy({reads != 0, writes != 0, uses_disk != 0});
    return absl::OkStatus();
  });
}

morpho_status morpho_export_kernel_cache(void** archive, size_t* bytes) {
  return Call([&] {
    MORPHO_RETURN_IF_ERROR(NotNull(archive, "place for the archive"));
    MORPHO_RETURN_IF_ERROR(NotNull(bytes, "place for the size"));
    const std::string exported = morpho::ExportKernelCache();
    *archive = morpho::c::Duplicate(exported);
    *bytes = exported.size();
    return absl::OkStatus();
  });
}

morpho_status morpho_import_kernel_cache(const void* archive, size_t bytes) {
  return Call([&] {
    MORPHO_RETURN_IF_ERROR(NotNull(archive, "archive"));
    return morpho::ImportKernelCache(
        {static_cast<const char*>(archive), bytes});
  });
}

morpho_status morpho_set_log_sink(int topic,
                                  void (*sink)(const char* text, void* user),
                                  void* user) {
  return Call([&] {
    if (topic < MORPHO_LOG_TRACE || topic > MORPHO_LOG_REGIONS)
      return morpho::Invalid(topic, " is not a topic");
    std::function<void(std::string_view)> function;
    if (sink != nullptr)
      function = [=](std::string_view text) {
        sink(std::string(text).c_str(), user);
      };
    morpho::SetLogSink(static_cast<morpho::LogTopic>(topic), function);
    return absl::OkStatus();
  });
}
