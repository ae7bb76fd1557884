#include "morpho/process.h"

#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"

import morpho.runtime;

namespace morpho {

void SetKernelCachePolicy(KernelCachePolicy policy) {
  runtime::SetCachePolicy({.reads = policy.reads,
                           .writes = policy.writes,
                           .uses_disk = policy.uses_disk});
}

std::string ExportKernelCache() { return runtime::ExportKernels(); }

absl::Status ImportKernelCache(std::string_view archive) {
  return runtime::ImportKernels(archive);
}

void SetLogSink(LogTopic topic, std::function<void(std::string_view)> sink) {
  if (topic >= LogTopic::kTrace && topic <= LogTopic::kRegions)
    runtime::SetSink(static_cast<runtime::Topic>(topic), std::move(sink));
}

}  // namespace morpho
