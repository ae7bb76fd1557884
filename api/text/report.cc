module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "base/status_macros.h"

module morpho.api.text.report;

import morpho.codegen;
import morpho.runtime.gpu.compiler;

namespace morpho::api {
namespace {

std::string Name(assign::Buffer buffer) {
  constexpr const char* kNames[] = {"input", "output", "temporary 1",
                                    "temporary 2"};
  return kNames[static_cast<int>(buffer)];
}

PassReport ReportOf(const assign::ScheduledPass& pass,
                    const plan::Target& target) {
  return {.source = Name(pass.buffers.input),
          .destination = Name(pass.buffers.output),
          .steps = plan::StepsToString(pass.kernel),
          .lines = pass.kernel.lines(),
          .split_exchange = pass.kernel.split_exchange,
          .cached_output = pass.route.cached.output,
          .useful_bytes = plan::UsefulShare(pass.kernel, target)};
}

KernelReport ReportOf(const assign::Schedule& schedule,
                      const assign::KernelPasses& kernel,
                      const codegen::Entry& entry, const plan::Target& target) {
  const assign::Sweep& sweep = kernel.sweep;
  const int64_t groups = assign::GroupCount(schedule, kernel);
  const int64_t most =
      assign::MaxGroups(schedule.passes[kernel.first_pass].kernel, target);
  KernelReport report = {
      .threads = entry.threads(),
      .groups = std::min(groups, most),
      .launches = sweep.joint()
                      ? plan::DivideUp(sweep.rounds(), sweep.rounds_of_launch())
                      : plan::DivideUp(groups, most) *
                            plan::DivideUp(sweep.slices, sweep.slab),
      .lds_bytes = entry.lds_bytes()};
  for (const assign::ScheduledPass& pass : kernel.in(schedule))
    report.passes.push_back(ReportOf(pass, target));
  return report;
}

}  // namespace

Report ReportOf(const assign::Schedule& schedule, const plan::Target& target) {
  const std::vector<assign::KernelPasses> kernels = assign::KernelsOf(schedule);
  const std::vector<codegen::Entry> entries =
      runtime::GenerateEntries(schedule, target);
  Report report = {
      target.name, plan::ToString(schedule.tree), schedule.work_bytes(), {}};
  for (size_t index = 0; index < entries.size(); ++index)
    report.kernels.push_back(
        ReportOf(schedule, kernels[index], entries[index], target));
  return report;
}

absl::Status AddResources(const assign::Schedule& schedule,
                          const plan::Target& target, Report& report) {
  const std::vector<codegen::Entry> entries =
      runtime::GenerateEntries(schedule, target);
  for (size_t index = 0; index < entries.size(); ++index) {
    const std::string source = codegen::Print({&entries[index], 1});
    const absl::Time start = absl::Now();
    MORPHO_ASSIGN_OR_RETURN(const runtime::Binary binary,
                            runtime::Compile(source, target.name));
    const double milliseconds = absl::ToDoubleMilliseconds(absl::Now() - start);
    MORPHO_ASSIGN_OR_RETURN(const runtime::Resources resources,
                            runtime::ResourcesOf(binary, 0, target.name));
    report.kernels[index].compiled = {milliseconds, resources.registers,
                                      resources.scratch_bytes};
  }
  return absl::OkStatus();
}

std::string ToText(const Report& report) {
  std::string lines = absl::StrCat("target ", report.target, "\n", report.tree);
  int kernel_number = 0;
  int pass_number = 0;
  for (const KernelReport& kernel : report.kernels) {
    absl::StrAppendFormat(
        &lines, "kernel %d: %d x %d groups of %d threads, %d bytes of LDS\n",
        ++kernel_number, kernel.launches, kernel.groups, kernel.threads,
        kernel.lds_bytes);
    for (const PassReport& pass : kernel.passes) {
      absl::StrAppendFormat(&lines,
                            "  pass %d: %s -> %s%s, %.0f%% useful bytes\n    "
                            "steps %s, %d lines a group%s\n",
                            ++pass_number, pass.source, pass.destination,
                            pass.cached_output ? " (in the cache)" : "",
                            100 * pass.useful_bytes, pass.steps, pass.lines,
                            pass.split_exchange ? ", exchanged in halves" : "");
    }
    const auto& compiled = kernel.compiled;
    if (!compiled) continue;
    absl::StrAppendFormat(
        &lines, "  %d registers, %d bytes of scratch, compiled in %.0f ms\n",
        compiled->vgprs, compiled->scratch_bytes, compiled->compile_ms);
  }
  return absl::StrCat(lines, "work buffer: ", report.work_bytes, " bytes\n");
}

}  // namespace morpho::api
