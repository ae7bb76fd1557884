module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <utility>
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

PassReport ReportOf(const assign::PlannedPass& pass,
                    const plan::Target& target) {
  return {.source = Name(pass.buffers.input),
          .destination = Name(pass.buffers.output),
          .steps = plan::StepsToString(pass.kernel),
          .lines = pass.kernel.lines(),
          .split_exchange = pass.kernel.split_exchange,
          .cached_output = pass.route.caching.cached.output,
          .useful_bytes = plan::UsefulShare(pass.kernel, target)};
}

KernelReport ReportOf(const assign::Plan& plan,
                      const assign::KernelPasses& kernel,
                      const codegen::Entry& entry, const plan::Target& target) {
  const assign::Sweep& sweep = kernel.sweep;
  const int64_t groups = assign::GroupCount(plan, kernel);
  const int64_t most = assign::MaxGroups(entry.threads(), target);
  KernelReport report = {
      .threads = entry.threads(),
      .groups = std::min(groups, most),
      .launches = sweep.joint()
                      ? plan::DivideUp(sweep.rounds(), sweep.rounds_of_launch())
                      : plan::DivideUp(groups, most) *
                            plan::DivideUp(sweep.slices, sweep.slab),
      .lds_bytes = entry.lds_bytes()};
  for (const assign::PlannedPass& pass : kernel.in(plan))
    report.passes.push_back(ReportOf(pass, target));
  return report;
}

}  // namespace

Report ReportOf(const assign::Plan& plan, const plan::Target& target) {
  const std::vector<assign::KernelPasses> kernels = assign::KernelsOf(plan);
  const std::vector<codegen::Entry> entries =
      runtime::GenerateEntries(plan, target);
  Report report = {
      target.name, plan::ToString(plan.tree), plan.work_bytes(), {}};
  for (size_t index = 0; index < entries.size(); ++index)
    report.kernels.push_back(
        ReportOf(plan, kernels[index], entries[index], target));
  return report;
}

Report ReportOf(const graph::Planned& planned, const plan::Target& target) {
  Report report = ReportOf(planned.plan, target);
  if (planned.group == nullptr) return report;
  KernelReport& kernel = report.kernels.front();
  int64_t groups = 0;
  for (const int member : planned.members)
    groups += plan::DivideUp(planned.group->members[member].count,
                             kernel.passes.front().lines);
  const int64_t most = assign::MaxGroups(kernel.threads, target);
  kernel.groups = std::min(groups, most);
  kernel.launches = plan::DivideUp(groups, most);
  return report;
}

std::string HeadingOf(const graph::Planned& planned) {
  return planned.title.empty() ? "" : absl::StrCat("-- ", planned.title, "\n");
}

std::string ToText(const graph::Schedule& schedule,
                   const plan::Target& target) {
  std::string text;
  for (const graph::Pass& pass : schedule.passes)
    absl::StrAppend(&text, HeadingOf(pass.planned.value()),
                    ToText(ReportOf(pass.planned.value(), target)));
  return text;
}

absl::Status AddResources(const assign::Plan& plan, const plan::Target& target,
                          Report& report) {
  const std::vector<codegen::Entry> entries =
      runtime::GenerateEntries(plan, target);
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
