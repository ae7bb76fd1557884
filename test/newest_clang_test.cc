// The Clang in MORPHO_NEWEST_CLANG compiles plans and graphs for every chip
// that it knows, with the chip in the triple as the newest ROCm has it.

#include <cstddef>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "morpho/fft.h"
#include "tools/status_matchers.h"

import morpho.api.cpp.planning;
import morpho.api.text.cases;
import morpho.check.random_cases;
import morpho.codegen;
import morpho.plan;
import morpho.runtime;
import morpho.runtime.kernels.sweep_kernels;
import morpho.test.graph_jobs;

namespace morpho::test {
namespace {

using ::testing::HasSubstr;

// As amdgpu9.42-amd-amdhsa for gfx942.
std::string TripleOf(std::string_view chip) {
  const size_t minor = chip.size() - 2;
  return absl::StrCat("amdgpu", chip.substr(3, minor - 3), ".",
                      chip.substr(minor), "-amd-amdhsa");
}

// The text that it makes of `source`; empty if it fails.
std::string Compiled(const std::string& source, std::string_view flags) {
  const std::string path = testing::TempDir() + "kernels.hip";
  ABSL_EXPECT_OK(runtime::ReplaceFile(path, {source}));
  const std::string command = absl::StrCat(
      R"("$MORPHO_NEWEST_CLANG" -O3 -fno-slp-vectorize -nogpuinc -nogpulib )",
      "--offload-device-only -S ", flags, " -o '", path, ".s' '", path, "'");
  // NOLINTNEXTLINE(bugprone-command-processor)
  if (std::system(command.c_str()) != 0) return "";
  return runtime::ReadFile(path + ".s", 1 << 28).value();
}

void ExpectCompiles(const std::string& source, const std::string& chip) {
  const std::string triple = TripleOf(chip);
  EXPECT_THAT(
      Compiled(source, absl::StrCat("--offload-arch=", chip,
                                    " -Xclang -triple -Xclang ", triple))
          .substr(0, 200),
      HasSubstr(triple));
}

std::vector<api::Case> SeededCases(int count) {
  return api::ParseCases(check::RandomCases(count, /*seed=*/25),
                         api::CaseForm::kArray)
      .value();
}

std::string PlanSource(const Problem& problem, const plan::Target& target) {
  return runtime::SourceOf(api::PlanFor(problem, target).value(), target);
}

TEST(NewestClangTest, EveryChipCompilesAPlan) {
  const std::vector<api::Case> cases =
      SeededCases(static_cast<int>(plan::KnownTargets().size()));
  auto next = cases.begin();
  for (const plan::Target& target : plan::KnownTargets()) {
    // Clang has dropped those two, which were never sold.
    if (!target.name.starts_with("gfx") || target.name == "gfx940" ||
        target.name == "gfx941")
      continue;
    SCOPED_TRACE(next->name);
    ExpectCompiles(PlanSource(next++->problem, target), target.name);
  }
}

TEST(NewestClangTest, ChipsThatHiprtcIsTooOldForCompileASpread) {
  for (const char* chip : {"gfx950", "gfx1170", "gfx1250", "gfx1310"}) {
    for (const api::Case& one : SeededCases(6))
      ExpectCompiles(PlanSource(one.problem, plan::FindTarget(chip).value()),
                     chip);
  }
}

TEST(NewestClangTest, EachFamilyCompilesAGraph) {
  const char* const chips[] = {"gfx942",  "gfx90a",  "gfx1100", "gfx1201",
                               "gfx1030", "gfx1310", "gfx950",  "gfx1250"};
  size_t turn = 0;
  for (const GraphJob job : GraphJobs()) {
    const plan::Target target =
        plan::FindTarget(chips[turn++ % std::size(chips)]).value();
    const graph::Schedule schedule =
        runtime::ScheduleFor(job(512), target).value();
    for (const graph::Sweep& sweep : schedule.sweeps) {
      const runtime::Kernels chosen =
          runtime::KernelsOf(schedule, sweep, target, /*compiles=*/false)
              .value();
      ExpectCompiles(codegen::Print(chosen.entries), target.name);
    }
  }
}

// A plan is compiled so if it has a callback in that form.
TEST(NewestClangTest, PlansCompileForSpirv) {
  const plan::Target target = plan::FindTarget("gfx942").value();
  for (const api::Case& one : SeededCases(3)) {
    EXPECT_THAT(Compiled(PlanSource(one.problem, target),
                         "--offload-arch=amdgcnspirv -fgpu-rdc -emit-llvm")
                    .substr(0, 2000),
                HasSubstr("spirv64-amd-amdhsa"));
  }
}

}  // namespace
}  // namespace morpho::test
