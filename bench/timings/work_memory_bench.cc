// Times a transform with a wait after each call, with the caller's work buffer
// and with the one that Morpho provides.

#include "benchmark/benchmark.h"
#include "morpho/fft.h"

import morpho.check.trial;
import morpho.runtime;

namespace morpho::bench {
namespace {

void WaitAfterEachCall(benchmark::State& state) {
  const Problem problem = {.shape = {96, 96, 96},
                           .axes = {0, 1, 2},
                           .domain = Domain::kReal,
                           .direction = Direction::kInverse};
  runtime::Device& device = *runtime::DefaultDevice().value();
  const Plan plan = Plan::Create(problem).value();
  const check::Trial trial =
      check::Trial::Create(device, check::ArraysOf(problem)).value();
  const runtime::Handle stream = device.CreateStream().value();
  const runtime::Memory work = device.Allocate(plan.work_bytes()).value();
  const Execution execution = {
      .stream = stream.get(),
      .work = state.range() == 0 ? work.get() : nullptr,
      .work_bytes = plan.work_bytes()};
  if (!trial.Execute(plan, execution).ok() ||
      !trial.Judge(stream.get()).value().passes())
    state.SkipWithError("the result is wrong");
  while (state.KeepRunning()) {
    if (!trial.Execute(plan, execution).ok() ||
        !device.Synchronize(stream.get()).ok())
      state.SkipWithError("an execution failed");
  }
}
BENCHMARK(WaitAfterEachCall)
    ->ArgName("provided")
    ->Arg(0)
    ->Arg(1)
    ->UseRealTime()
    ->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace morpho::bench

BENCHMARK_MAIN();
