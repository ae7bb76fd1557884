module;

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "morpho/fft.h"

module morpho.command.check_verb;

import morpho.check.kernel_checks;
import morpho.check.runtime_checks;
import morpho.check.timings;
import morpho.check.trial;
import morpho.command.progress_bar;
import morpho.plan;
import morpho.runtime;

namespace morpho::command {
namespace {

std::string Describe(const runtime::Device& device, std::string_view mark) {
  const plan::Target& target = device.target();
  return absl::StrFormat(
      "%-5s %d: %s: %s (%s)%s\n"
      "        %d units, each with %d Ki registers, %d KiB of LDS and %d "
      "threads in waves of %d\n"
      "        a workgroup has up to %d threads and %d KiB of LDS; the "
      "last-level cache has %g MiB\n        its plans follow %s\n",
      device.kind(), device.ordinal(), device.model(), target.name,
      target.family, mark, target.units, target.unit_registers >> 10,
      target.unit_lds_bytes >> 10, target.unit_threads, target.wave_size,
      target.max_threads, target.group_lds_bytes >> 10,
      static_cast<double>(target.cache_bytes) / (1 << 20),
      target.profile.empty() ? "the built-in model"
                             : "the profile " + target.profile);
}

std::string Heading(const runtime::Device& device, bool quick) {
  utsname system = {};
  uname(&system);
  std::string text =
      absl::StrCat("morpho ", Version(), " check", quick ? " --quick" : "",
                   "\n", system.sysname, " ", system.release, "; ",
                   device.Versions(), "\n", Describe(device, ""));
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    for (const std::string_view prefix :
         {"MORPHO_", "HSA_", "ROCM_PATH=", "HIP_VISIBLE_", "ROCR_VISIBLE_",
          "CUDA_VISIBLE_"}) {
      if (variable.starts_with(prefix)) absl::StrAppend(&text, variable, "\n");
    }
  }
  return text + "\n";
}

// The rest of a check's line in the report, and whether it passed.
std::pair<std::string, bool> Run(const check::Check& check) {
  const absl::StatusOr<check::Finding> finding = check.run();
  if (!finding.ok())
    return {absl::StrCat("FAILED  ", finding.status().message(), "\n"), false};
  return {
      absl::StrFormat("%s  error %.1e, bound %.0e%s%s\n",
                      finding->passes() ? "ok    " : "FAILED", finding->error,
                      finding->bound, finding->remark.empty() ? "" : "\n    ",
                      finding->remark),
      finding->passes()};
}

}  // namespace

absl::Status CheckDevice(const std::string& report, bool quick) {
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, runtime::DefaultDevice());
  std::vector<check::Check> checks;
  for (const auto list :
       {check::KernelChecks, check::RuntimeChecks, check::Timings})
    std::ranges::move(list(*device, quick), std::back_inserter(checks));
  runtime::GrowingFile file(report);
  MORPHO_RETURN_IF_ERROR(file.Append(Heading(*device, quick)));

  ProgressBar bar("checking", std::ssize(checks));
  std::vector<std::string> failed;
  int passed = 0;
  for (const check::Check& check : checks) {
    bar.Show(&check - checks.data());
    // The name goes first, so that the report of a crash or a hang ends with
    // it.
    MORPHO_RETURN_IF_ERROR(file.Append(absl::StrFormat("%-56s ", check.name)));
    if (!check.skipped.empty()) {
      MORPHO_RETURN_IF_ERROR(
          file.Append(absl::StrCat("skipped: ", check.skipped, "\n")));
      continue;
    }
    const auto [text, passes] = Run(check);
    MORPHO_RETURN_IF_ERROR(file.Append(text));
    passed += passes ? 1 : 0;
    if (!passes) failed.push_back(check.name);
  }
  bar.Show(std::ssize(checks));

  const std::string summary = absl::StrCat(
      passed, " passed, ", failed.size(), " failed and ",
      checks.size() - passed - failed.size(), " skipped on ", device->model());
  MORPHO_RETURN_IF_ERROR(file.Append(absl::StrCat("\n", summary, "\n")));
  if (!failed.empty())
    return absl::InternalError(absl::StrCat(summary, "; the first to fail is '",
                                            failed.front(), "'. Please attach ",
                                            report, " to a bug report"));
  if (!runtime::IsStream(report))
    absl::PrintF("%s; the report is %s\n", summary, report);
  return absl::OkStatus();
}

absl::Status ListDevices() {
  const absl::StatusOr<runtime::Device*> chosen = runtime::DefaultDevice();
  for (const std::string_view kind : {"hip", "cuda", "sim"}) {
    const bool is_chosen = chosen.ok() && (*chosen)->kind() == kind;
    int count = 1;
    for (int ordinal = 0; ordinal < count; ++ordinal) {
      const absl::StatusOr<runtime::Device*> device =
          is_chosen ? runtime::DefaultDevice(ordinal)
                    : runtime::OpenDevice(kind, ordinal);
      count = runtime::CountDevices(kind);
      if (device.ok()) {
        absl::PrintF("%s",
                     Describe(**device, device == chosen ? " (in use)" : ""));
      } else {
        absl::PrintF("%-5s %s%s\n", kind,
                     count == 0 ? "not found: " : absl::StrCat(ordinal, ": "),
                     device.status().message());
      }
    }
  }
  return absl::IsInvalidArgument(chosen.status()) ? chosen.status()
                                                  : absl::OkStatus();
}

}  // namespace morpho::command
