// Compiles the kernels of each case with hipRTC, and prints what their code
// holds.

#include <cstdint>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"

import morpho.api.cpp.planning;
import morpho.api.text.cases;
import morpho.bench.amd.disassembly;
import morpho.bench.support.case_flags;
import morpho.codegen;
import morpho.plan;
import morpho.runtime;
import morpho.runtime.gpu.compiler;

ABSL_FLAG(std::string, target, "gfx942", "An AMD architecture.");
ABSL_FLAG(bool, listing, false, "Print every instruction too.");

namespace morpho::bench {
namespace {

absl::Status PrintCase(const api::Case& one, const assign::Plan& planned,
                       const plan::Target& target) {
  assign::Plan plan = planned;
  MORPHO_ASSIGN_OR_RETURN(const auto held, runtime::Unspill(plan, target));
  double points = 1;
  for (const int64_t length : one.problem.shape)
    points *= static_cast<double>(length);
  const std::vector<codegen::Entry> entries =
      runtime::GenerateEntries(plan, target);
  MORPHO_ASSIGN_OR_RETURN(
      const runtime::Binaries binaries,
      runtime::CompileAndHold(codegen::PrintEach(entries), target.name));
  int index = 0;
  for (const assign::KernelPasses& passes : assign::KernelsOf(plan)) {
    MORPHO_ASSIGN_OR_RETURN(
        const runtime::Resources resources,
        runtime::ResourcesOf(*binaries[index], 0, target.name));
    MORPHO_ASSIGN_OR_RETURN(
        const std::vector<std::string> lines,
        Disassemble(binaries[index]->code,
                    codegen::KernelName(entries[index], 0), target.name));
    const auto count = [&](std::string_view prefix) {
      return static_cast<double>(
          absl::c_count_if(lines, [&](const std::string& line) {
            return absl::StartsWith(line, prefix);
          }));
    };
    const plan::Kernel& kernel = passes.in(plan).front().kernel;
    // Each instruction is counted for every thread, as if no wave skipped any.
    const double runs = kernel.threads * passes.sweep.repeats() *
                        passes.in(plan).front().shape.counts.groups / points;
    const int waves = plan::SimdWaves(kernel.threads, kernel.occupancy, target);
    const plan::Kernel& first_choice =
        assign::KernelsOf(planned)[index++].in(planned).front().kernel;
    absl::PrintF(
        "| %s | %d of %d | %s | %.0f | %d | %d | %d | %d | %s |\n", one.name,
        passes.pass_count, plan.passes.size(),
        passes.pass_count == 1 ? absl::StrFormat("%.1f", runs * count("v_"))
                               : "",
        count("s_cbranch"), resources.registers,
        target.unit_registers / (target.simds * target.wave_size * waves),
        waves, resources.scratch_bytes,
        plan::ShapeWord(first_choice) != plan::ShapeWord(kernel) ? "other shape"
        : first_choice.occupancy != kernel.occupancy             ? "fewer waves"
                                                                 : "");
    if (absl::GetFlag(FLAGS_listing))
      std::cout << absl::StrJoin(lines, "\n") << "\n";
  }
  return absl::OkStatus();
}

absl::Status Run() {
  MORPHO_ASSIGN_OR_RETURN(const std::vector<api::Case> cases, CasesOfFlags());
  MORPHO_ASSIGN_OR_RETURN(const plan::Target target,
                          runtime::NamedTarget(absl::GetFlag(FLAGS_target)));
  std::vector<assign::Plan> plans;
  for (const api::Case& one : cases) {
    MORPHO_ASSIGN_OR_RETURN(plans.emplace_back(),
                            api::PlanFor(one.problem, target));
  }
  MORPHO_RETURN_IF_ERROR(runtime::Precompile(plans, target, [](int64_t) {}));
  std::cout << "| Case | Passes in the kernel | Vector instructions a point | "
               "Branches | Registers | Allowed | Waves a SIMD | Scratch bytes "
               "| After a spill |\n"
               "|---|---|--:|--:|--:|--:|--:|--:|---|\n";
  for (size_t index = 0; index < cases.size(); ++index)
    MORPHO_RETURN_IF_ERROR(PrintCase(cases[index], plans[index], target));
  return absl::OkStatus();
}

}  // namespace
}  // namespace morpho::bench

int main(int count, char** arguments) {
  absl::SetProgramUsageMessage(
      "--cases FILE | --arrays FILE | --random COUNT [--seed N]");
  absl::ParseCommandLine(count, arguments);
  const absl::Status status = morpho::bench::Run();
  if (status.ok()) return 0;
  std::cerr << "read_code: " << status.message() << "\n";
  return 1;
}
