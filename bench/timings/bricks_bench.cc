// Times transforms in bricks on one GPU beside the undivided ones, and planning
// for thousands of ranks.

#include <sys/resource.h>

#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "benchmark/benchmark.h"
#include "morpho/bricks.h"
#include "morpho/fft.h"

import morpho.api.cpp.fields;
import morpho.api.translation;
import morpho.check.projection;
import morpho.plan;
import morpho.plan.bricks;
import morpho.runtime;
import morpho.runtime.bricks.field_executable;

namespace morpho::bench {
namespace {

constexpr int kBricks = 4;

// Bricks are slabs of the testbed's arrays. As `peers`, each counts as a device
// of its own, so that it is packed, sent on a stream of its own and unpacked.
absl::StatusOr<double> SecondsInBricks(const Problem& problem, int output_axis,
                                       bool peers, benchmark::State& state) {
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, runtime::DefaultDevice());
  MORPHO_ASSIGN_OR_RETURN(const Plan whole, Plan::Create(problem));
  MORPHO_ASSIGN_OR_RETURN(const plan::Problem canonical,
                          api::Canonical(problem));
  MORPHO_ASSIGN_OR_RETURN(
      runtime::Testbed bed,
      runtime::Testbed::Create(*device, canonical,
                               static_cast<int64_t>(whole.work_bytes())));
  const runtime::Arguments& arrays = bed.arguments();
  MORPHO_ASSIGN_OR_RETURN(
      Distribution slabs,
      SplitEvenly(problem,
                  peers ? std::vector{0, 1, 2, 3} : std::vector<int>(kBricks),
                  0, output_axis));
  const std::vector<int64_t> strides = plan::PackedStrides(problem.shape);
  std::vector<const void*> inputs;
  std::vector<void*> outputs;
  for (int index = 0; index < kBricks; ++index) {
    slabs.input[index].strides = slabs.output[index].strides = strides;
    inputs.push_back(static_cast<const std::byte*>(arrays.input[0]) +
                     8 * strides[0] * slabs.input[index].lower[0]);
    outputs.push_back(static_cast<std::byte*>(arrays.output[0]) +
                      8 * strides[output_axis] *
                          slabs.output[index].lower[output_axis]);
  }
  MORPHO_ASSIGN_OR_RETURN(
      const auto field,
      api::FieldExecutableFor(
          problem, slabs,
          [&](int) -> absl::StatusOr<runtime::Device*> { return device; }));
  const auto run = [&] { return field->Execute({inputs, outputs}); };
  MORPHO_RETURN_IF_ERROR(run());
  std::vector<std::byte> host;
  MORPHO_RETURN_IF_ERROR(check::CheckProjection(problem, *device, bed, host));
  MORPHO_ASSIGN_OR_RETURN(const double seconds,
                          bed.Seconds(/*samples=*/7, run));
  const auto run_whole = [&] {
    return whole.Execute(
        arrays.input[0], arrays.output[0],
        {.work = arrays.work, .work_bytes = whole.work_bytes()});
  };
  MORPHO_ASSIGN_OR_RETURN(const double undivided,
                          bed.Seconds(/*samples=*/7, run_whole));
  state.counters["over_undivided"] = seconds / undivided;
  return seconds;
}

void Bricks(benchmark::State& state, const std::vector<int>& axes,
            int output_axis, bool peers) {
  const absl::StatusOr<double> seconds = SecondsInBricks(
      {.shape = {512, 512, 512}, .axes = axes}, output_axis, peers, state);
  if (!seconds.ok()) return state.SkipWithError(seconds.status().ToString());
  while (state.KeepRunning()) state.SetIterationTime(*seconds);
}

void Once(benchmark::Benchmark* each) {
  each->UseManualTime()->Iterations(1)->Unit(benchmark::kMicrosecond);
}
BENCHMARK_CAPTURE(Bricks, slabs, {0, 1, 2}, 0, false)->Apply(Once);
BENCHMARK_CAPTURE(Bricks, transposed, {0, 1, 2}, 1, false)->Apply(Once);
BENCHMARK_CAPTURE(Bricks, slabs_as_peers, {0, 1, 2}, 0, true)->Apply(Once);
BENCHMARK_CAPTURE(Bricks, transposed_as_peers, {0, 1, 2}, 1, true)->Apply(Once);
BENCHMARK_CAPTURE(Bricks, by_batch, {1, 2}, 0, false)->Apply(Once);

// One rank's itinerary and the plans of its local plans. It needs no GPU,
// and its count of memory is the whole process's.
void PlanningAtScale(benchmark::State& state) {
  constexpr int kRanks = 4096;
  const plan::Target target = plan::FindTarget("gfx942").value();
  while (state.KeepRunning()) {
    plan::Field field =
        plan::MakeField({.shape = {8192, 8192, 8192}}, 1).value();
    field.rank_count = kRanks;
    for (const int axis : {0, 1}) {
      plan::Bricks& bricks =
          axis == 0 ? field.bricks.input : field.bricks.output;
      for (const plan::Cuboid& slab :
           plan::Slabs(plan::Cuboid::Whole(field.whole.shape), axis, kRanks))
        bricks.push_back({slab, {static_cast<int>(bricks.size()), 0}});
    }
    const plan::Itinerary itinerary =
        plan::ItineraryOf(field, kRanks / 3).value();
    for (const plan::Task& task : plan::TasksOf(itinerary)) {
      const auto* local = std::get_if<plan::Local>(task.move);
      if (local != nullptr &&
          !assign::Assign(plan::MakeProblem(local->description).value(), target,
                          assign::Strategy::kBalance)
               .ok())
        state.SkipWithError("a local plan failed");
    }
  }
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_megabytes"] = static_cast<double>(usage.ru_maxrss) / 1e3;
}
BENCHMARK(PlanningAtScale)->Unit(benchmark::kMillisecond);

// All of FieldPlan::Create() for an array in that many slabs on each side,
// which four devices take in turn. MORPHO_SIM_DEVICES=4 serves.
void PlanningSlabs(benchmark::State& state) {
  const int64_t count = state.range(0);
  const Problem problem = {.shape = {count, count, 64}};
  std::vector<int> devices(count);
  for (int index = 0; index < count; ++index) devices[index] = index % 4;
  while (state.KeepRunning()) {
    const absl::StatusOr<FieldPlan> plan =
        FieldPlan::Create(problem, SplitEvenly(problem, devices, 0, 1).value());
    if (!plan.ok()) state.SkipWithError(plan.status().ToString());
  }
}
BENCHMARK(PlanningSlabs)
    ->Arg(64)
    ->Arg(256)
    ->Arg(1000)
    ->Iterations(1)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace morpho::bench

BENCHMARK_MAIN();
