module;

#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "morpho/fft.h"

module morpho.command.cache_verbs;

import morpho.api.text.cases;
import morpho.api.text.report;
import morpho.command.job_schedule;
import morpho.command.progress_bar;
import morpho.runtime;
import morpho.runtime.cache.cache_format;

namespace morpho::command {
namespace {

// Twice what a cache holds.
constexpr int64_t kMaxArchiveBytes = int64_t{4} << 30;

absl::StatusOr<runtime::DiskCache> TheCache() {
  std::optional<runtime::DiskCache> cache =
      runtime::DiskCache::FromEnvironment();
  if (cache) return *std::move(cache);
  return absl::FailedPreconditionError(
      "the kernel cache is off; set MORPHO_CACHE_DIR to a directory");
}

// Prints a line for each entry if `each`, and one for all.
void List(const runtime::DiskCache& cache, bool each) {
  int count = 0;
  int64_t bytes = 0;
  cache.ForEach([&](std::string_view key, std::string_view value) {
    const int64_t size = std::ssize(key) + std::ssize(value);
    // A key's first line has the compiler and its flags.
    if (each) absl::PrintF("%9d  %s\n", size, key.substr(0, key.find('\n')));
    ++count;
    bytes += size;
  });
  absl::PrintF("%d entries, %d bytes, in %s\n", count, bytes,
               cache.directory().string());
}

absl::Status Import(const runtime::DiskCache& cache, const std::string& path) {
  MORPHO_ASSIGN_OR_RETURN(
      const std::string archive,
      runtime::ReadFile(path, kMaxArchiveBytes, runtime::CheckArchiveStart));
  const absl::StatusOr<int> count = cache.Import(archive);
  if (!count.ok()) return runtime::InFile(path, count.status());
  absl::PrintF("imported %d entries\n", *count);
  return absl::OkStatus();
}

}  // namespace

absl::Status ManageCache(std::span<const std::string> words) {
  MORPHO_ASSIGN_OR_RETURN(const runtime::DiskCache cache, TheCache());
  const auto is = [&](std::string_view action, int size) {
    return std::ssize(words) == size && words[0] == action;
  };
  if (is("clear", 1)) return cache.Clear();
  if (is("export", 2)) return runtime::ReplaceFile(words[1], {cache.Export()});
  if (is("import", 2)) return Import(cache, words[1]);
  if (!is("list", 1))
    return absl::InvalidArgumentError(
        "usage: morpho cache list|clear|export FILE|import FILE");
  List(cache, /*each=*/true);
  return absl::OkStatus();
}

absl::Status PrecompileCases(const std::string& cases, Strategy strategy,
                             const plan::Target& target) {
  MORPHO_ASSIGN_OR_RETURN(const runtime::DiskCache cache, TheCache());
  MORPHO_ASSIGN_OR_RETURN(std::vector<api::Case> all, api::ReadCases(cases));
  MORPHO_RETURN_IF_ERROR(cache.CheckWritable());
  std::vector<assign::Plan> plans;
  for (api::Case& one : all) {
    one.problem.strategy = strategy;
    absl::StatusOr<graph::Schedule> schedule = ScheduleOf(one, target);
    if (!schedule.ok()) return runtime::InFile(one.name, schedule.status());
    for (graph::Pass& pass : schedule->passes)
      plans.push_back(std::move(pass.planned.value().plan));
  }
  ProgressBar bar("compiling", std::ssize(plans));
  MORPHO_RETURN_IF_ERROR(runtime::Precompile(
      plans, target, [&](int64_t done) { bar.Show(done); }));
  List(cache, /*each=*/false);
  return absl::OkStatus();
}

}  // namespace morpho::command
