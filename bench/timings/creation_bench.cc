// Times Plan::Create() for each case of a file: cold, from the disk cache, and
// while an equal plan is alive.

#include <iostream>
#include <string>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "base/status_macros.h"
#include "benchmark/benchmark.h"
#include "morpho/fft.h"

import morpho.api.cpp.planning;
import morpho.api.text.cases;
import morpho.codegen;
import morpho.plan;
import morpho.runtime;
import morpho.runtime.gpu.compiler;

ABSL_FLAG(std::string, cases, "bench/cases.txt",
          "A case file, as for morpho-bench.");
ABSL_FLAG(std::string, target, "",
          "Times only the compiler, for this architecture and with no GPU.");

namespace morpho::bench {
namespace {

// Each repetition of the benchmark is one case, so that its median is that of
// the cases. `measure` gives the seconds.
template <typename Measure>
void Register(const char* name, const std::vector<api::Case>& cases,
              Measure measure) {
  benchmark::RegisterBenchmark(
      name,
      [&cases, measure, next = 0](benchmark::State& state) mutable {
        const api::Case& one = cases[next++];
        const absl::StatusOr<double> seconds = measure(one.problem);
        if (!seconds.ok())
          return state.SkipWithError(seconds.status().ToString());
        while (state.KeepRunning()) state.SetIterationTime(*seconds);
      })
      ->UseManualTime()
      ->Iterations(1)
      ->Repetitions(static_cast<int>(cases.size()))
      ->DisplayAggregatesOnly()
      ->Unit(benchmark::kMicrosecond);
}

absl::StatusOr<double> Creation(const Problem& problem,
                                runtime::CachePolicy policy) {
  runtime::SetCachePolicy(policy);
  const absl::Time start = absl::Now();
  MORPHO_ASSIGN_OR_RETURN(const Plan plan, Plan::Create(problem));
  return absl::ToDoubleSeconds(absl::Now() - start);
}

absl::StatusOr<double> Compilation(const Problem& problem) {
  MORPHO_ASSIGN_OR_RETURN(const plan::Target target,
                          plan::FindTarget(absl::GetFlag(FLAGS_target)));
  MORPHO_ASSIGN_OR_RETURN(const assign::Plan planned,
                          api::PlanFor(problem, target));
  const std::vector<std::string> sources =
      codegen::PrintEach(runtime::GenerateEntries(planned, target));
  runtime::SetCachePolicy({.reads = false, .uses_memory = false});
  const absl::Time start = absl::Now();
  MORPHO_RETURN_IF_ERROR(
      runtime::CompileAndHold(sources, target.name).status());
  return absl::ToDoubleSeconds(absl::Now() - start);
}

absl::Status Run() {
  MORPHO_ASSIGN_OR_RETURN(const std::vector<api::Case> cases,
                          api::ReadCases(absl::GetFlag(FLAGS_cases)));
  if (!absl::GetFlag(FLAGS_target).empty()) {
    Register("compile", cases, Compilation);
  } else {
    Register("cold", cases, [](const Problem& problem) {
      return Creation(problem, {.reads = false, .uses_memory = false});
    });
    Register("from_disk", cases, [](const Problem& problem) {
      return Creation(problem, {.uses_memory = false});
    });
    Register("alive", cases,
             [](const Problem& problem) -> absl::StatusOr<double> {
               MORPHO_ASSIGN_OR_RETURN(const Plan alive, Plan::Create(problem));
               return Creation(problem, {});
             });
  }
  benchmark::RunSpecifiedBenchmarks();
  return absl::OkStatus();
}

}  // namespace
}  // namespace morpho::bench

int main(int count, char** arguments) {
  benchmark::Initialize(&count, arguments);
  absl::ParseCommandLine(count, arguments);
  const absl::Status status = morpho::bench::Run();
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
