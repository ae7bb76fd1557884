module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "nlohmann/json.hpp"
#include "tools/status_macros.h"

module morpho.runtime.report;

import morpho.codegen;
import morpho.runtime.executable;
import morpho.runtime.gpu.compiler;

namespace morpho::runtime {
namespace {

using Json = nlohmann::ordered_json;

std::string Name(assign::Buffer buffer) {
  constexpr const char* kNames[] = {"input", "output", "temporary 1",
                                    "temporary 2"};
  return kNames[static_cast<int>(buffer)];
}

Json DescribePass(const assign::ScheduledPass& pass,
                  const plan::Target& target) {
  const plan::Kernel& kernel = pass.kernel;
  return {{"source", Name(pass.source)},
          {"destination", Name(pass.destination)},
          {"steps", plan::StepsToString(kernel)},
          {"lines", kernel.lines()},
          {"split_exchange", kernel.split_exchange},
          {"cached_output", pass.route.cached_output},
          {"useful_bytes", plan::UsefulShare(kernel, target)}};
}

absl::StatusOr<Json> DescribeKernel(const assign::Schedule& schedule,
                                    const assign::Stretch& stretch,
                                    const codegen::Entry& entry,
                                    const plan::Target& target, bool compile) {
  const assign::Sweep& sweep = stretch.sweep;
  const int64_t groups = assign::GroupCount(schedule, stretch);
  const int64_t most =
      assign::MaxGroups(schedule.passes[stretch.first_pass].kernel, target);
  Json json = {{"threads", entry.threads()},
               {"groups", std::min(groups, most)},
               {"launches", entry.is_relay()
                                ? 1
                                : plan::DivideUp(groups, most) *
                                      plan::DivideUp(sweep.slices, sweep.slab)},
               {"lds_bytes", entry.lds_bytes()}};
  for (int leg = 0; leg < stretch.pass_count; ++leg) {
    json["passes"].push_back(
        DescribePass(schedule.passes[stretch.first_pass + leg], target));
  }
  if (!compile) return json;
  const std::string source = codegen::Print({&entry, 1});
  const absl::Time start = absl::Now();
  MORPHO_ASSIGN_OR_RETURN(const Binary binary, Compile(source, target.name));
  json["compile_ms"] = absl::ToDoubleMilliseconds(absl::Now() - start);
  MORPHO_ASSIGN_OR_RETURN(const Resources resources,
                          ResourcesOf(binary, 0, target.name));
  json["vgprs"] = resources.registers;
  json["scratch_bytes"] = resources.scratch_bytes;
  return json;
}

std::string ToText(const Json& report) {
  const auto text = [](const Json& json) { return json.get<std::string>(); };
  std::string lines = absl::StrCat("target ", text(report["target"]), "\n",
                                   text(report["tree"]));
  int kernel_number = 0;
  int pass_number = 0;
  for (const Json& kernel : report["kernels"]) {
    absl::StrAppendFormat(
        &lines, "kernel %d: %s x %s groups of %s threads, %s bytes of LDS\n",
        ++kernel_number, kernel["launches"].dump(), kernel["groups"].dump(),
        kernel["threads"].dump(), kernel["lds_bytes"].dump());
    for (const Json& pass : kernel["passes"]) {
      absl::StrAppendFormat(
          &lines,
          "  pass %d: %s -> %s%s, %.0f%% useful bytes\n    steps %s, %s lines "
          "a group%s\n",
          ++pass_number, text(pass["source"]), text(pass["destination"]),
          pass["cached_output"].get<bool>() ? " (in the cache)" : "",
          100 * pass["useful_bytes"].get<double>(), text(pass["steps"]),
          pass["lines"].dump(),
          pass["split_exchange"].get<bool>() ? ", exchanged in halves" : "");
    }
    if (!kernel.contains("vgprs")) continue;
    absl::StrAppendFormat(
        &lines, "  %s registers, %s bytes of scratch, compiled in %.0f ms\n",
        kernel["vgprs"].dump(), kernel["scratch_bytes"].dump(),
        kernel["compile_ms"].get<double>());
  }
  absl::StrAppend(&lines, "work buffer: ", report["work_bytes"].dump(),
                  " bytes\n");
  if (report.contains("source"))
    absl::StrAppend(&lines, "\n", text(report["source"]));
  return lines;
}

}  // namespace

absl::StatusOr<std::string> Report(const assign::Schedule& schedule,
                                   const plan::Target& target,
                                   const ReportOptions& options) {
  const std::vector<assign::Stretch> stretches = assign::KernelsOf(schedule);
  const std::vector<codegen::Entry> entries = GenerateEntries(schedule, target);
  Json report = {{"target", target.name},
                 {"tree", plan::ToString(schedule.tree)},
                 {"work_bytes", schedule.work_bytes()}};
  for (size_t index = 0; index < entries.size(); ++index) {
    MORPHO_ASSIGN_OR_RETURN(
        const Json kernel,
        DescribeKernel(schedule, stretches[index], entries[index], target,
                       options.compile));
    report["kernels"].push_back(kernel);
  }
  if (options.source) report["source"] = codegen::Print(entries);
  return options.json ? report.dump(2) + "\n" : ToText(report);
}

}  // namespace morpho::runtime
