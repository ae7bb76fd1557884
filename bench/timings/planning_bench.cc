// Times planning alone: no kernel is generated and no table is built.

#include <iostream>
#include <string>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "benchmark/benchmark.h"
#include "morpho/fft.h"

import morpho.api.cpp.planning;
import morpho.api.text.cases;
import morpho.plan;

ABSL_FLAG(std::string, cases, "bench/cases.txt",
          "A case file, as for morpho-bench.");
ABSL_FLAG(std::string, target, "gfx942", "The architecture to plan for.");

int main(int count, char** arguments) {
  benchmark::Initialize(&count, arguments);
  absl::ParseCommandLine(count, arguments);
  auto cases = morpho::api::ReadCases(absl::GetFlag(FLAGS_cases));
  const auto target = morpho::plan::FindTarget(absl::GetFlag(FLAGS_target));
  if (!cases.ok() || !target.ok()) {
    std::cerr << (cases.ok() ? target.status() : cases.status()).message()
              << "\n";
    return 1;
  }
  cases->push_back({{{.shape = {2147483647}}}, "", "the prime 2^31 - 1"});
  for (const morpho::api::Case& one : *cases) {
    benchmark::RegisterBenchmark(
        one.name,
        [&](benchmark::State& state) {
          while (state.KeepRunning()) {
            const auto plan = morpho::api::PlanFor(one.problem, *target);
            if (!plan.ok()) state.SkipWithError(plan.status().ToString());
          }
        })
        ->Unit(benchmark::kMillisecond)
        ->MinTime(0.05);
  }
  benchmark::RunSpecifiedBenchmarks();
}
