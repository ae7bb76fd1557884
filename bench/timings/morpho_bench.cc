// Checks, then times, each case of a file: Morpho, a device copy, and the
// vendor's library.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <iostream>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/status_macros.h"
#include "benchmark/benchmark.h"
#include "morpho/fft.h"

import morpho.api.cpp.planning;
import morpho.api.text.cases;
import morpho.api.text.report;
import morpho.api.translation;
import morpho.bench.support.case_flags;
import morpho.bench.support.results;
import morpho.bench.support.rocfft_flags;
import morpho.check.projection;
import morpho.check.vendor;
import morpho.plan;
import morpho.rocfft.transform;
import morpho.runtime;

ABSL_FLAG(bool, vendor, true, "Time the vendor's library too.");
ABSL_FLAG(std::string, strategy, "balance",
          "balance, min_buffer or max_fusion.");
ABSL_FLAG(
    std::string, report, "",
    "Writes the results to this path plus .md, and a chart to it plus .svg.");

namespace morpho::bench {
namespace {

constexpr int kSamples = 7;
// A call this short may spend as long in the host as in the GPU.
constexpr double kHostBoundSeconds = 20e-6;
constexpr std::string_view kMarker =
    "<!-- morpho-bench --report rewrites everything below. -->\n";
constexpr std::string_view kMethod =
    R"(One process runs everything. Each of Morpho's results is checked first, by a weighted sum over all of
its elements whose value is known in closed form. A time is the median of 7 samples between device
events; a sample is about a millisecond of calls, back to back, on random data. The copy moves half of
the bytes of the input and the output together. Means are geometric. A case under 20 us is also timed
in a graph of 32 calls, and that ratio is the one that counts for the least.
)";

absl::StatusOr<double> CopySeconds(const plan::Problem& problem,
                                   runtime::Device& device,
                                   runtime::Testbed& bed) {
  int64_t numbers = 0;
  for (const plan::Side side : plan::kSides)
    numbers += plan::NumberCount(problem, side);
  const int64_t bytes = numbers * plan::Bytes(problem.scalar) / 2;
  MORPHO_ASSIGN_OR_RETURN(const runtime::Memory source, device.Allocate(bytes));
  MORPHO_ASSIGN_OR_RETURN(const runtime::Memory copy, device.Allocate(bytes));
  return bed.Seconds(kSamples, [&] {
    return device.Copy(copy.get(), source.get(), bytes, nullptr);
  });
}

// The same as Testbed::Seconds(), but with no host between the calls.
absl::StatusOr<double> GraphSeconds(const runtime::Replay& enqueue,
                                    runtime::Device& device,
                                    runtime::Testbed& bed) {
  constexpr int kCalls = 32;
  MORPHO_ASSIGN_OR_RETURN(const runtime::Handle stream, device.CreateStream());
  MORPHO_ASSIGN_OR_RETURN(const runtime::Replay replay,
                          device.CaptureGraph(stream.get(), [&] {
                            absl::Status status;
                            for (int call = 0; call < kCalls; ++call)
                              status.Update(enqueue(stream.get()));
                            return status;
                          }));
  MORPHO_ASSIGN_OR_RETURN(const double seconds, bed.Seconds(kSamples, [&] {
    return replay(nullptr);
  }));
  return seconds / kCalls;
}

absl::Status AddVendor(const Problem& problem, const runtime::Replay& own,
                       runtime::Device& device, runtime::Testbed& bed,
                       Result& result) {
  MORPHO_ASSIGN_OR_RETURN(
      const runtime::Replay theirs,
      check::PlanWithVendor(problem, device, bed.arguments()));
  MORPHO_ASSIGN_OR_RETURN(
      result.vendor, bed.Seconds(kSamples, std::bind_front(theirs, nullptr)));
  if (result.morpho > kHostBoundSeconds) return absl::OkStatus();
  MORPHO_ASSIGN_OR_RETURN(const double morpho, GraphSeconds(own, device, bed));
  MORPHO_ASSIGN_OR_RETURN(const double vendor,
                          GraphSeconds(theirs, device, bed));
  result.ratio_in_graph = vendor / morpho;
  return absl::OkStatus();
}

absl::StatusOr<Result> Measure(const api::Case& one, runtime::Device& device,
                               std::vector<std::byte>& host,
                               benchmark::State& state) {
  MORPHO_ASSIGN_OR_RETURN(const Plan plan, Plan::Create(one.problem));
  MORPHO_ASSIGN_OR_RETURN(const plan::Problem problem,
                          api::Canonical(one.problem));
  Result result = {.group = one.group, .name = one.name};
  MORPHO_ASSIGN_OR_RETURN(
      runtime::Testbed bed,
      runtime::Testbed::Create(device, problem,
                               static_cast<int64_t>(plan.work_bytes())));
  const runtime::Arguments& arrays = bed.arguments();
  const auto enqueue = [&](runtime::Stream stream) {
    return plan.Execute(arrays.input[0], arrays.output[0],
                        {.stream = stream,
                         .work = arrays.work,
                         .work_bytes = plan.work_bytes(),
                         .input_imaginary = arrays.input[1],
                         .output_imaginary = arrays.output[1]});
  };
  const auto run = std::bind_front(enqueue, nullptr);
  MORPHO_RETURN_IF_ERROR(run());
  MORPHO_RETURN_IF_ERROR(
      check::CheckProjection(one.problem, device, bed, host));

  MORPHO_ASSIGN_OR_RETURN(result.copy, CopySeconds(problem, device, bed));
  MORPHO_ASSIGN_OR_RETURN(result.morpho, bed.Seconds(kSamples, run));
  state.counters["copy_us"] = 1e6 * result.copy;
  if (absl::GetFlag(FLAGS_vendor)) {
    const absl::Status status =
        AddVendor(one.problem, enqueue, device, bed, result);
    state.SetLabel(std::string(status.message()));
  }
  state.counters["vendor_us"] = 1e6 * result.vendor.value_or(0);
  state.counters["ratio_in_graph"] = result.ratio_in_graph.value_or(0);
  return result;
}

absl::Status Report(const std::vector<Result>& results,
                    const runtime::Device& device) {
  const std::string vendor = check::VendorName(device);
  const std::string summary = Summary(results, vendor);
  std::cerr << "\n" << summary;
  const std::string path = absl::GetFlag(FLAGS_report);
  if (path.empty()) return absl::OkStatus();
  const std::string old =
      runtime::ReadFile(path + ".md", /*most_bytes=*/1 << 20).value_or("");
  MORPHO_RETURN_IF_ERROR(runtime::ReplaceFile(
      path + ".md", {old.substr(0, old.find(kMarker)), kMarker,
                     "\n## Timings on ", device.model(), "\n\n", kMethod, "\n",
                     summary, "\n![Each case's time in copies](",
                     path.substr(path.rfind('/') + 1), ".svg)\n"}));
  return runtime::ReplaceFile(path + ".svg", {Plot(results, vendor)});
}

// A case that does not plan is left to fail when it is measured.
void CompileAhead(const std::vector<api::Case>& cases,
                  const runtime::Device& device) {
  std::vector<assign::Plan> plans;
  for (const api::Case& one : cases) {
    absl::StatusOr<assign::Plan> plan =
        api::PlanFor(one.problem, device.target());
    if (plan.ok()) plans.push_back(*std::move(plan));
  }
  runtime::CompileAhead(plans, device);
}

// The lines that scripts read from rocfft-bench.
void ReportAsRocfft(const rocfft::Transform& transform,
                    const std::vector<Result>& results) {
  double points = 1;
  for (const size_t length : transform.lengths)
    points *= static_cast<double>(length);
  const double operations = (transform.is_real() ? 2.5 : 5) *
                            static_cast<double>(transform.batch) * points *
                            std::log2(points);
  std::cout << "Token: " << rocfft::TokenOf(transform)
            << "\nExecution gpu time:";
  for (const Result& result : results) std::cout << " " << 1e3 * result.morpho;
  std::cout << " ms\nExecution gflops:";
  for (const Result& result : results)
    std::cout << " " << operations / result.morpho / 1e9;
  std::cout << "\n";
}

absl::Status Run(std::vector<char*> arguments) {
  MORPHO_ASSIGN_OR_RETURN(const std::optional<RocfftRun> flagged,
                          TakeRocfftFlags(arguments));
  const std::vector<char*> operands = absl::ParseCommandLine(
      static_cast<int>(arguments.size()), arguments.data());
  if (operands.size() > 1)
    return Invalid("'", operands[1], "' belongs to no flag");
  std::vector<api::Case> cases;
  if (flagged) {
    MORPHO_ASSIGN_OR_RETURN(cases.emplace_back(), CaseOf(flagged->transform));
  } else {
    MORPHO_ASSIGN_OR_RETURN(cases, CasesOfFlags());
  }
  MORPHO_ASSIGN_OR_RETURN(const Strategy strategy,
                          api::ParseStrategy(absl::GetFlag(FLAGS_strategy)));
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, runtime::DefaultDevice());
  benchmark::AddCustomContext("device", device->model());

  for (api::Case& one : cases) one.problem.strategy = strategy;
  if (benchmark::GetBenchmarkFilter().empty()) CompileAhead(cases, *device);

  std::vector<Result> results;
  std::vector<std::byte> host;
  absl::Status failure;
  for (int64_t index = 0; index < std::ssize(cases); ++index) {
    const std::string name = absl::StrReplaceAll(
        absl::StrCat(cases[index].group, " ", cases[index].name), {{" ", "/"}});
    const auto measure = [&, index, name](benchmark::State& state) {
      const absl::StatusOr<Result> result =
          Measure(cases[index], *device, host, state);
      if (!result.ok()) {
        state.SkipWithError(std::string(result.status().message()));
        failure.Update(runtime::InFile(name, result.status()));
        return;
      }
      while (state.KeepRunning()) state.SetIterationTime(result->morpho);
      results.push_back(*result);
    };
    benchmark::Benchmark* const registered =
        benchmark::RegisterBenchmark(name, measure);
    if (flagged) registered->Repetitions(flagged->trials);
    registered->UseManualTime()->Iterations(1)->Unit(benchmark::kMicrosecond);
  }
  benchmark::RunSpecifiedBenchmarks();
  if (results.empty()) return failure;
  if (flagged) ReportAsRocfft(flagged->transform, results);
  failure.Update(Report(results, *device));
  return failure;
}

}  // namespace
}  // namespace morpho::bench

int main(int count, char** arguments) {
  benchmark::Initialize(&count, arguments, [] {
    std::cout << "morpho-bench --cases FILE | --arrays FILE | --random COUNT "
                 "[--seed N] "
                 "[--strategy NAME] [--report PATH]\n"
                 "morpho-bench --length N [N N] [rocfft-bench's problem flags] "
                 "| --token TOKEN\n"
                 "Checks and times each case beside a device copy and the "
                 "vendor's library.\n"
                 "Google Benchmark's flags apply too:\n";
    benchmark::PrintDefaultHelp();
  });
  const absl::Status status =
      morpho::bench::Run({arguments, arguments + count});
  if (status.ok()) return 0;
  std::cerr << "morpho-bench: " << status.message() << "\n";
  return 1;
}
