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
import morpho.runtime.launches;

namespace morpho::runtime {
namespace {

using Json = nlohmann::ordered_json;

std::string Name(assign::Buffer buffer) {
  constexpr const char* kNames[] = {"input", "output", "temporary 1",
                                    "temporary 2"};
  return kNames[static_cast<int>(buffer)];
}

absl::StatusOr<Json> DescribePass(const assign::Schedule& schedule,
                                  const assign::ScheduledPass& pass,
                                  const codegen::Program& program,
                                  const plan::Target& target, bool compile) {
  const plan::Kernel& kernel = pass.kernel;
  const int64_t groups = plan::GroupCount(kernel, schedule.chunk);
  const int64_t most = MaxGroups(kernel, target);
  Json json = {{"source", Name(pass.source)},
               {"destination", Name(pass.destination)},
               {"steps", plan::StepsToString(kernel)},
               {"lines", kernel.lines()},
               {"threads", program.threads},
               {"groups", std::min(groups, most)},
               {"launches", plan::DivideUp(groups, most) *
                                plan::DivideUp(schedule.problem.batch.length,
                                               schedule.chunk)},
               {"lds_bytes", program.lds_bytes},
               {"split_exchange", kernel.split_exchange},
               {"useful_bytes", plan::UsefulShare(kernel, target)}};
  if (!compile) return json;
  const std::string source = codegen::Print({&program, 1});
  const absl::Time start = absl::Now();
  MORPHO_ASSIGN_OR_RETURN(const Binary binary, Compile(source, target.name));
  json["compile_ms"] = absl::ToDoubleMilliseconds(absl::Now() - start);
  MORPHO_ASSIGN_OR_RETURN(const Resources resources,
                          ResourcesOf(binary, target.name));
  json["vgprs"] = resources.registers;
  json["scratch_bytes"] = resources.scratch_bytes;
  return json;
}

std::string ToText(const Json& report) {
  const auto text = [](const Json& json) { return json.get<std::string>(); };
  std::string lines = absl::StrCat("target ", text(report["target"]), "\n",
                                   text(report["tree"]));
  int number = 0;
  for (const Json& pass : report["kernels"]) {
    absl::StrAppendFormat(
        &lines,
        "pass %d: %s -> %s\n  steps %s, %s lines a group\n"
        "  %s x %s groups of %s threads, %s bytes of LDS%s, %.0f%% useful "
        "bytes\n",
        ++number, text(pass["source"]), text(pass["destination"]),
        text(pass["steps"]), pass["lines"].dump(), pass["launches"].dump(),
        pass["groups"].dump(), pass["threads"].dump(), pass["lds_bytes"].dump(),
        pass["split_exchange"].get<bool>() ? " (in halves)" : "",
        100 * pass["useful_bytes"].get<double>());
    if (!pass.contains("vgprs")) continue;
    absl::StrAppendFormat(
        &lines, "  %s registers, %s bytes of scratch, compiled in %.0f ms\n",
        pass["vgprs"].dump(), pass["scratch_bytes"].dump(),
        pass["compile_ms"].get<double>());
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
  const std::vector<codegen::Program> programs =
      GeneratePrograms(schedule, target);
  Json report = {{"target", target.name},
                 {"tree", plan::ToString(schedule.tree)},
                 {"work_bytes", schedule.work_bytes()}};
  for (size_t index = 0; index < programs.size(); ++index) {
    MORPHO_ASSIGN_OR_RETURN(
        const Json pass,
        DescribePass(schedule, schedule.passes[index], programs[index], target,
                     options.compile));
    report["kernels"].push_back(pass);
  }
  if (options.source) report["source"] = codegen::Print(programs);
  return options.json ? report.dump(2) + "\n" : ToText(report);
}

}  // namespace morpho::runtime
