// Times r2c 1024 alone, and with a source callback that applies a window.

#include <cstddef>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "benchmark/benchmark.h"
#include "morpho/fft.h"

import morpho.api.translation;
import morpho.check.projection;
import morpho.plan;
import morpho.runtime;

namespace morpho::bench {
namespace {

constexpr int kLength = 1024;

absl::StatusOr<double> Seconds(bool windowed) {
  Problem problem = {
      .shape = {1 << 17, kLength}, .axes = {1}, .domain = Domain::kReal};
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, runtime::DefaultDevice());
  MORPHO_ASSIGN_OR_RETURN(const plan::Problem canonical,
                          api::Canonical(problem));
  MORPHO_ASSIGN_OR_RETURN(runtime::Testbed bed,
                          runtime::Testbed::Create(*device, canonical, 0));
  // The kernel cannot know that the window is flat, and the check can.
  const std::vector<float> window(kLength, 0.5);
  MORPHO_ASSIGN_OR_RETURN(const runtime::Memory stored,
                          device->Allocate(4 * kLength));
  MORPHO_RETURN_IF_ERROR(
      device->Upload(stored.get(), window.data(), 4 * kLength));
  if (windowed)
    problem.load_callback =
        "return ((const Real*)data)[offset] * ((const Real*)user)[offset & "
        "1023];";
  MORPHO_ASSIGN_OR_RETURN(const Plan plan, Plan::Create(problem));
  const auto run = [&] {
    return plan.Execute(bed.arguments().input[0], bed.arguments().output[0],
                        {.load = {.user = stored.get()}});
  };
  MORPHO_RETURN_IF_ERROR(run());
  problem.scale = windowed ? window[0] : 1;
  std::vector<std::byte> host;
  MORPHO_RETURN_IF_ERROR(check::CheckProjection(problem, *device, bed, host));
  return bed.Seconds(/*samples=*/15, run);
}

void Window(benchmark::State& state) {
  const absl::StatusOr<double> seconds = Seconds(state.range() != 0);
  if (!seconds.ok()) return state.SkipWithError(seconds.status().ToString());
  while (state.KeepRunning()) state.SetIterationTime(*seconds);
}
BENCHMARK(Window)->Arg(0)->Arg(1)->UseManualTime()->Iterations(1)->Unit(
    benchmark::kMicrosecond);

}  // namespace
}  // namespace morpho::bench

BENCHMARK_MAIN();
