// Times what Morpho adds to the driver's launches: checking the arguments of an
// execution, and working out those of its kernels.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "benchmark/benchmark.h"

import morpho.plan;
import morpho.runtime;
import morpho.runtime.argument_checks;

namespace morpho::bench {
namespace {

void Enqueue(benchmark::State& state) {
  const plan::Target target = plan::FindTarget("gfx942").value();
  const assign::Plan plan =
      assign::Assign(plan::MakeProblem({.shape = {state.range()}}).value(),
                     target, assign::Strategy::kMinBuffer)
          .value();
  std::vector<std::byte> arrays(16 * state.range());
  const runtime::Arguments arguments = {.input = {arrays.data()},
                                        .output = {&arrays[8 * state.range()]}};
  const runtime::Launches launches = runtime::LaunchesOf(plan);
  const graph::Schedule schedule = graph::ScheduleOf(plan);
  while (state.KeepRunning()) {
    absl::Status status = runtime::CheckArguments(schedule, arguments).status();
    status.Update(runtime::ForEachLaunch(
        launches, target, arguments,
        [](const runtime::Launch&) { return absl::OkStatus(); }));
    if (!status.ok()) state.SkipWithError(status.ToString());
  }
}
BENCHMARK(Enqueue)->Arg(4096)->Arg(65536);

}  // namespace
}  // namespace morpho::bench

BENCHMARK_MAIN();
