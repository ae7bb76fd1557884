// Times planning where shapes change, and groups. MORPHO_CACHE_DIR should be an
// empty directory.

#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>
#include <span>
#include <string_view>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "base/status_macros.h"
#include "benchmark/benchmark.h"
#include "morpho/convolution.h"
#include "morpho/devices.h"
#include "morpho/fft.h"
#include "morpho/group.h"
#include "morpho/process.h"

import morpho.plan;
import morpho.runtime;

namespace morpho::bench {
namespace {

constexpr int kExtents = 200;
constexpr int64_t kLevels = 274;
constexpr runtime::CachePolicy kCold = {.reads = false, .uses_memory = false};
// Twice the bound on the relative L2 error, as only a sample is checked.
constexpr double kTolerance = 1e-6;

template <typename Call>
absl::StatusOr<double> Seconds(Call call) {
  const absl::Time start = absl::Now();
  const auto made = call();
  MORPHO_RETURN_IF_ERROR(made.status());
  return absl::ToDoubleSeconds(absl::Now() - start);
}

std::complex<double> Root(int64_t j, int64_t k, int64_t length) {
  return std::polar(
      1.0, -2 * std::numbers::pi *
               static_cast<double>(plan::MultiplyModulo(j, k, length)) /
               static_cast<double>(length));
}

// Makes a plan for each of `count` numbers, and drops it before the next. Gives
// the median of those that compiled nothing.
template <typename Create>
absl::StatusOr<double> EachOf(benchmark::State& state, int64_t first,
                              int64_t count, Create create) {
  int compiles = 0;
  SetLogSink(LogTopic::kCompile, [&](std::string_view text) {
    compiles += text.starts_with("compiled");
  });
  const absl::Cleanup silence = [] { SetLogSink(LogTopic::kCompile, nullptr); };
  std::vector<double> times;
  for (int64_t number = first; number < first + count; ++number) {
    const int before = compiles;
    MORPHO_ASSIGN_OR_RETURN(const double seconds,
                            Seconds([&] { return create(number); }));
    if (compiles == before) times.push_back(seconds);
  }
  if (times.empty()) return absl::InternalError("every plan was compiled");
  std::ranges::sort(times);
  state.counters["compiles"] = compiles;
  state.counters["99th_ms"] = 1e3 * times[times.size() * 99 / 100];
  state.counters["most_ms"] = 1e3 * times.back();
  return times[times.size() / 2];
}

absl::StatusOr<double> Clips(benchmark::State& state) {
  return EachOf(state, 48000, kExtents, [](int64_t samples) {
    return Plan::Create({.shape = {16, (samples - 400) / 160 + 1, 400},
                         .axes = {2},
                         .domain = Domain::kReal,
                         .input = {.strides = {samples, 160, 1}},
                         .window = std::vector<double>(400, 0.5),
                         .measure = Measure::kPower});
  });
}

absl::StatusOr<double> Columns(benchmark::State& state) {
  return EachOf(state, 1, kExtents, [](int64_t count) {
    return Plan::Create({.shape = {1024, count}, .axes = {0}});
  });
}

absl::StatusOr<double> ToRows(benchmark::State& state) {
  return EachOf(state, 1, kExtents, [](int64_t count) {
    return Plan::Create({.shape = {1024, count},
                         .axes = {0},
                         .output = {.strides = {1, 1024}}});
  });
}

absl::StatusOr<double> MiddleAxis(benchmark::State& state) {
  return EachOf(state, 1, kExtents, [](int64_t count) {
    return Plan::Create({.shape = {8, 256, count}, .axes = {1}});
  });
}

absl::StatusOr<double> Padded(benchmark::State& state) {
  return EachOf(state, 3000, kExtents, [](int64_t length) {
    return Plan::Create(
        {.shape = {32, 4096}, .axes = {1}, .input = {.shape = {32, length}}});
  });
}

absl::StatusOr<double> Causal(benchmark::State& state) {
  return EachOf(state, 1000, kExtents, [](int64_t length) {
    return Convolution::Create({.shape = {8, 64, length},
                                .axes = {2},
                                .filter_shape = {1, 64, length},
                                .mode = ConvolutionMode::kCausal,
                                .domain = Domain::kReal});
  });
}

absl::StatusOr<double> GroupOfOne(benchmark::State& state) {
  runtime::SetCachePolicy({.uses_memory = false});
  return EachOf(state, 1, 4096, [&](int64_t length) {
    return Group::Create(
        {.members = {{length, 1000}},
         .precision = state.range() == 32 ? Precision::kF32 : Precision::kF64});
  });
}

// One hemisphere of the octahedral grid with this many rings.
GroupProblem Rings(int64_t count) {
  GroupProblem rings = {.domain = Domain::kReal};
  for (int64_t ring = 0; ring < count; ++ring)
    rings.members.push_back({20 + 4 * ring, kLevels});
  return rings;
}

absl::StatusOr<double> PlanRings(benchmark::State& state) {
  runtime::SetCachePolicy(kCold);
  return Seconds([&] { return Group::Create(Rings(state.range())); });
}

// Compares the last transform of each ring with its sums.
absl::Status CheckRings(const GroupProblem& rings,
                        const runtime::Testbed& bed) {
  int64_t input = 0;
  auto* output = static_cast<std::complex<float>*>(bed.arguments().output[0]);
  for (const Member& ring : rings.members) {
    std::vector<std::complex<float>> spectrum(ring.length / 2 + 1);
    input += kLevels * ring.length;
    output += kLevels * spectrum.size();
    MORPHO_RETURN_IF_ERROR(CopyToHost(spectrum.data(), output - spectrum.size(),
                                      std::span(spectrum).size_bytes()));
    double error = 0;
    double norm = 0;
    for (int64_t k = 0; k < std::ssize(spectrum); k += 1 + ring.length / 64) {
      std::complex<double> sum;
      for (int64_t j = 0; j < ring.length; ++j)
        sum += bed.InputNumber(0, input - ring.length + j) *
               Root(j, k, ring.length);
      error += std::norm(sum - std::complex<double>(spectrum[k]));
      norm += std::norm(sum);
    }
    if (!(std::sqrt(error / norm) < kTolerance))
      return absl::InternalError(
          absl::StrCat("the ring of ", ring.length, " is wrong"));
  }
  return absl::OkStatus();
}

absl::StatusOr<double> RunRings(benchmark::State& state) {
  const GroupProblem rings = Rings(state.range());
  int64_t elements = 0;
  for (const Member& ring : rings.members)
    elements += kLevels * (ring.length / 2 + 1);
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, runtime::DefaultDevice());
  MORPHO_ASSIGN_OR_RETURN(const plan::Problem arrays,
                          plan::MakeProblem({.shape = {elements}}));
  MORPHO_ASSIGN_OR_RETURN(runtime::Testbed bed,
                          runtime::Testbed::Create(*device, arrays, 0));
  MORPHO_ASSIGN_OR_RETURN(const Group group, Group::Create(rings));
  const runtime::Arguments& arguments = bed.arguments();
  const auto run = [&] {
    return group.Execute(arguments.input[0], arguments.output[0]);
  };
  MORPHO_RETURN_IF_ERROR(run());
  MORPHO_RETURN_IF_ERROR(CheckRings(rings, bed));
  MORPHO_ASSIGN_OR_RETURN(const double copy, bed.Seconds(7, [&] {
    return device->Copy(arguments.output[0], arguments.input[0],
                        elements * int64_t{sizeof(std::complex<float>)},
                        nullptr);
  }));
  state.counters["copy_us"] = 1e6 * copy;
  return bed.Seconds(7, run);
}

double PeakMegabytes() {
  rusage usage = {};
  getrusage(RUSAGE_SELF, &usage);
  return 1.024e-3 * static_cast<double>(usage.ru_maxrss);
}

// The relative L2 error in the first outputs of an impulse.
absl::StatusOr<double> ImpulseError(const Plan& plan, int64_t length) {
  constexpr int64_t kPart = 1 << 20;
  const int64_t place = length / 3;
  std::vector<std::complex<float>> part(kPart);
  const size_t part_bytes = std::span(part).size_bytes();
  MORPHO_ASSIGN_OR_RETURN(
      const auto memory,
      AllocateMemory(2 * plan::DivideUp(length, kPart) * part_bytes));
  auto* const input = static_cast<std::complex<float>*>(memory.get());
  auto* const output = input + plan::RoundUp(length, kPart);
  for (int64_t first = 0; first < length; first += kPart) {
    part[place % kPart] = first / kPart == place / kPart ? 1 : 0;
    MORPHO_RETURN_IF_ERROR(
        CopyToDevice(input + first, part.data(), part_bytes));
  }
  MORPHO_RETURN_IF_ERROR(plan.Execute(input, output));
  MORPHO_RETURN_IF_ERROR(CopyToHost(part.data(), output, part_bytes));
  double error = 0;
  for (int64_t k = 0; k < kPart; ++k)
    error += std::norm(Root(place, k, length) - std::complex<double>(part[k]));
  return std::sqrt(error / kPart);
}

// It comes first, as it reads the process's peak memory.
absl::StatusOr<double> LongPrime(benchmark::State& state) {
  const Problem problem = {.shape = {state.range()}};
  const double before = PeakMegabytes();
  runtime::SetCachePolicy(kCold);
  MORPHO_ASSIGN_OR_RETURN(const double cold,
                          Seconds([&] { return Plan::Create(problem); }));
  state.counters["host_MB"] = PeakMegabytes() - before;
  state.counters["process_MB"] = PeakMegabytes();
  runtime::SetCachePolicy({.uses_memory = false});
  MORPHO_ASSIGN_OR_RETURN(state.counters["from_disk_s"],
                          Seconds([&] { return Plan::Create(problem); }));
  MORPHO_ASSIGN_OR_RETURN(const Plan plan, Plan::Create(problem));
  MORPHO_ASSIGN_OR_RETURN(const double error,
                          ImpulseError(plan, state.range()));
  state.counters["error"] = error;
  if (!(error < kTolerance)) return absl::InternalError("the result is wrong");
  return cold;
}

void Shapes(benchmark::State& state,
            absl::StatusOr<double> (*measure)(benchmark::State&)) {
  runtime::SetCachePolicy({});
  // Opening the device and the compiler is not timed.
  const absl::Status opened = Plan::Create({.shape = {2}}).status();
  const absl::StatusOr<double> seconds = opened.ok() ? measure(state) : opened;
  if (!seconds.ok()) return state.SkipWithError(seconds.status().ToString());
  while (state.KeepRunning()) state.SetIterationTime(*seconds);
}

void Once(benchmark::Benchmark* benchmark) {
  benchmark->UseManualTime()->Iterations(1)->Unit(benchmark::kMicrosecond);
}

BENCHMARK_CAPTURE(Shapes, long_prime, LongPrime)->Apply(Once)->Arg(100000007);
BENCHMARK_CAPTURE(Shapes, clips, Clips)->Apply(Once);
BENCHMARK_CAPTURE(Shapes, columns, Columns)->Apply(Once);
BENCHMARK_CAPTURE(Shapes, to_rows, ToRows)->Apply(Once);
BENCHMARK_CAPTURE(Shapes, middle_axis, MiddleAxis)->Apply(Once);
BENCHMARK_CAPTURE(Shapes, padded, Padded)->Apply(Once);
BENCHMARK_CAPTURE(Shapes, causal, Causal)->Apply(Once);
BENCHMARK_CAPTURE(Shapes, plan_rings, PlanRings)
    ->Apply(Once)
    ->Arg(320)
    ->Arg(1280);
BENCHMARK_CAPTURE(Shapes, run_rings, RunRings)
    ->Apply(Once)
    ->Arg(320)
    ->Arg(1280);
BENCHMARK_CAPTURE(Shapes, group_of_one, GroupOfOne)
    ->Apply(Once)
    ->Arg(32)
    ->Arg(64);

}  // namespace
}  // namespace morpho::bench

BENCHMARK_MAIN();
