// Checks, then times, each case of a file: Morpho, a device copy, and the
// vendor's library.

#include <cstdint>
#include <functional>
#include <iostream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "benchmark/benchmark.h"
#include "morpho/fft.h"
#include "tools/status_macros.h"

import morpho.api.cases;
import morpho.api.translation;
import morpho.bench.projection;
import morpho.bench.results;
import morpho.bench.vendor;
import morpho.plan;
import morpho.runtime;

ABSL_FLAG(std::string, cases, "",
          "A file of lines GROUP KIND PRECISION LENGTHS BATCH [in-place].");
ABSL_FLAG(std::string, strategy, "balance",
          "balance, min_buffer or max_fusion.");
ABSL_FLAG(
    std::string, report, "",
    "Writes the results to this path plus .md, and a chart to it plus .svg.");

namespace morpho::bench {
namespace {

constexpr int kSamples = 7;

absl::StatusOr<double> CopySeconds(const plan::Problem& problem,
                                   runtime::Device& device,
                                   runtime::Testbed& bed) {
  const int64_t bytes =
      (plan::FootprintOf(problem, plan::Side::kInput).last +
       plan::FootprintOf(problem, plan::Side::kOutput).last + 2) *
      plan::Bytes(problem.scalar) / 2;
  MORPHO_ASSIGN_OR_RETURN(const runtime::Memory copy, device.Allocate(bytes));
  return bed.Seconds(kSamples, [&] {
    return device.Copy(copy.get(), bed.arguments().input[0], bytes, nullptr);
  });
}

absl::StatusOr<double> VendorSeconds(const Problem& problem,
                                     runtime::Device& device,
                                     runtime::Testbed& bed) {
  MORPHO_ASSIGN_OR_RETURN(const std::function<absl::Status()> run,
                          PlanWithVendor(problem, device, bed.arguments()));
  return bed.Seconds(kSamples, run);
}

absl::StatusOr<Result> Measure(const api::Case& one,
                               const absl::StatusOr<Plan>& plan,
                               runtime::Device& device,
                               benchmark::State& state) {
  MORPHO_RETURN_IF_ERROR(plan.status());
  MORPHO_ASSIGN_OR_RETURN(const plan::Problem problem,
                          api::Canonical(one.problem));
  Result result = {.group = one.group,
                   .name = one.name,
                   .work_bytes = static_cast<int64_t>(plan->work_bytes())};
  MORPHO_ASSIGN_OR_RETURN(
      runtime::Testbed bed,
      runtime::Testbed::Create(device, problem, result.work_bytes));
  const runtime::Arguments& arrays = bed.arguments();
  const Execution execution = {.work = arrays.work,
                               .work_bytes = plan->work_bytes()};
  const auto run = [&] {
    return plan->Execute(arrays.input[0], arrays.output[0], execution);
  };
  MORPHO_RETURN_IF_ERROR(run());
  MORPHO_RETURN_IF_ERROR(CheckProjection(one.problem, device, bed));

  MORPHO_ASSIGN_OR_RETURN(result.copy, CopySeconds(problem, device, bed));
  MORPHO_ASSIGN_OR_RETURN(result.morpho, bed.Seconds(kSamples, run));
  state.counters["copy_us"] = 1e6 * result.copy;
  const absl::StatusOr<double> vendor = VendorSeconds(one.problem, device, bed);
  if (vendor.ok()) {
    result.vendor = *vendor;
    state.counters["vendor_us"] = 1e6 * *vendor;
  } else {
    state.SetLabel(std::string(vendor.status().message()));
  }
  return result;
}

absl::Status Report(const std::vector<Result>& results,
                    const runtime::Device& device) {
  const std::string vendor = VendorName(device);
  const std::string summary = Summary(results, vendor);
  std::cerr << "\n" << summary;
  const std::string path = absl::GetFlag(FLAGS_report);
  if (path.empty()) return absl::OkStatus();
  MORPHO_RETURN_IF_ERROR(runtime::ReplaceFile(
      path + ".md", {"# Timings on ", device.model(),
                     "\n\nWritten by `morpho-bench --report`.\n\n", summary,
                     "\n", Table(results, vendor)}));
  return runtime::ReplaceFile(path + ".svg", {Plot(results, vendor)});
}

absl::Status Run() {
  if (absl::GetFlag(FLAGS_cases).empty())
    return absl::InvalidArgumentError("--cases must name a file");
  MORPHO_ASSIGN_OR_RETURN(std::vector<api::Case> cases,
                          api::ReadCases(absl::GetFlag(FLAGS_cases)));
  MORPHO_ASSIGN_OR_RETURN(const Strategy strategy,
                          api::ParseStrategy(absl::GetFlag(FLAGS_strategy)));
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, runtime::DefaultDevice());
  benchmark::AddCustomContext("device", device->model());

  // Without a filter every plan is needed, and all cores can compile at once.
  std::vector<std::optional<absl::StatusOr<Plan>>> plans(cases.size());
  const auto planned = [&](int64_t index) -> const absl::StatusOr<Plan>& {
    cases[index].problem.strategy = strategy;
    std::optional<absl::StatusOr<Plan>>& plan = plans[index];
    return plan ? *plan : plan.emplace(Plan::Create(cases[index].problem));
  };
  if (benchmark::GetBenchmarkFilter().empty())
    runtime::ParallelFor(std::ssize(cases), planned);

  std::vector<Result> results;
  absl::Status failure;
  for (int64_t index = 0; index < std::ssize(cases); ++index) {
    const std::string name = absl::StrReplaceAll(
        absl::StrCat(cases[index].group, " ", cases[index].name), {{" ", "/"}});
    const auto measure = [&, index, name](benchmark::State& state) {
      const absl::StatusOr<Result> result =
          Measure(cases[index], planned(index), *device, state);
      plans[index].reset();
      if (!result.ok()) {
        state.SkipWithError(std::string(result.status().message()));
        failure.Update(runtime::InFile(name, result.status()));
        return;
      }
      while (state.KeepRunning()) state.SetIterationTime(result->morpho);
      results.push_back(*result);
    };
    benchmark::RegisterBenchmark(name, measure)
        ->UseManualTime()
        ->Iterations(1)
        ->Unit(benchmark::kMicrosecond);
  }
  benchmark::RunSpecifiedBenchmarks();
  if (!results.empty()) failure.Update(Report(results, *device));
  return failure;
}

}  // namespace
}  // namespace morpho::bench

int main(int count, char** arguments) {
  benchmark::Initialize(&count, arguments, [] {
    std::cout << "morpho-bench --cases FILE [--strategy NAME] [--report PATH]\n"
                 "Checks and times each case beside a device copy and the "
                 "vendor's library.\n"
                 "Google Benchmark's flags apply too:\n";
    benchmark::PrintDefaultHelp();
  });
  absl::ParseCommandLine(count, arguments);
  const absl::Status status = morpho::bench::Run();
  if (status.ok()) return 0;
  std::cerr << "morpho-bench: " << status.message() << "\n";
  return 1;
}
