// Times each fused operation on about 512 MiB, beside the vendor's library with
// plain kernels. Both results must agree first.

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <numbers>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "benchmark/benchmark.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"

import morpho.bench.support.pipelines;
import morpho.plan;
import morpho.runtime;

namespace morpho::bench {
namespace {

constexpr int64_t kInputBytes = 512 << 20;
// Room for the largest output, and for a filter after the input.
constexpr int64_t kArrayBytes = 704 << 20;
constexpr int kSamples = 9;

// One operation, both ways.
class Contest {
 public:
  using Rival = std::function<absl::Status(Pipeline&)>;

  Contest(runtime::Device& device, runtime::Testbed bed)
      : device_(device), bed_(std::move(bed)) {}

  const void* filter() const {
    return static_cast<const std::byte*>(input()) + kInputBytes;
  }

  // Each returns the seconds of Morpho and of the fastest of `rivals`, which
  // write `results` real numbers.
  absl::StatusOr<std::array<double, 2>> Transform(const Problem& problem,
                                                  int64_t results,
                                                  const Rival& rival) {
    MORPHO_ASSIGN_OR_RETURN(const Plan plan, Plan::Create(problem));
    MORPHO_ASSIGN_OR_RETURN(const Execution execution,
                            WithWork(plan.work_bytes()));
    const auto run = [&] { return plan.Execute(input(), output(), execution); };
    return problem.precision == Precision::kF64
               ? Race<double>(run, results, {rival})
               : Race<float>(run, results, {rival});
  }

  absl::StatusOr<std::array<double, 2>> Convolve(
      const ConvolutionProblem& problem, const std::vector<Rival>& rivals) {
    MORPHO_ASSIGN_OR_RETURN(const Convolution convolution,
                            Convolution::Create(problem));
    MORPHO_ASSIGN_OR_RETURN(const Execution execution,
                            WithWork(convolution.work_bytes()));
    MORPHO_ASSIGN_OR_RETURN(const runtime::Memory spectrum,
                            device_.Allocate(convolution.spectrum_bytes()));
    MORPHO_RETURN_IF_ERROR(
        convolution.PrepareFilter(filter(), spectrum.get(), execution));
    return Race<float>(
        [&] {
          return convolution.Execute(input(), spectrum.get(), output(),
                                     execution);
        },
        plan::Product(convolution.output_shape()) *
            (problem.domain == Domain::kReal ? 1 : 2),
        rivals);
  }

 private:
  const void* input() const { return bed_.arguments().input[0]; }
  void* output() const { return bed_.arguments().output[0]; }

  absl::StatusOr<Execution> WithWork(size_t bytes) {
    MORPHO_ASSIGN_OR_RETURN(work_, device_.Allocate(bytes + 1));
    return Execution{.work = work_.get(), .work_bytes = bytes};
  }

  template <typename Real>
  absl::StatusOr<std::vector<Real>> ResultOf(
      absl::FunctionRef<absl::Status()> run, int64_t count) {
    // Neither side can then pass with what the other wrote.
    MORPHO_RETURN_IF_ERROR(
        device_.Copy(output(), input(), kArrayBytes, nullptr));
    MORPHO_RETURN_IF_ERROR(run());
    MORPHO_RETURN_IF_ERROR(device_.Synchronize(nullptr));
    std::vector<Real> result(count);
    MORPHO_RETURN_IF_ERROR(
        device_.Download(result.data(), output(), count * sizeof(Real)));
    return result;
  }

  template <typename Real>
  absl::StatusOr<std::array<double, 2>> Race(
      absl::FunctionRef<absl::Status()> run, int64_t results,
      const std::vector<Rival>& rivals) {
    MORPHO_ASSIGN_OR_RETURN(const std::vector<Real> ours,
                            ResultOf<Real>(run, results));
    std::array<double, 2> seconds = {0, INFINITY};
    for (const Rival& rival : rivals) {
      Pipeline pipeline(device_, input(), output());
      MORPHO_RETURN_IF_ERROR(rival(pipeline));
      const auto run_rival = [&] { return pipeline.Run(); };
      MORPHO_ASSIGN_OR_RETURN(const std::vector<Real> theirs,
                              ResultOf<Real>(run_rival, results));
      double wrong = 0;
      double all = 0;
      for (int64_t index = 0; index < results; ++index) {
        wrong += std::norm(ours[index] - theirs[index]);
        all += std::norm(theirs[index]);
      }
      const double error = std::sqrt(wrong / all);
      if (std::isnan(error) ||
          error > 20 * std::numeric_limits<Real>::epsilon())
        return absl::InternalError(
            absl::StrCat("the results differ by ", error));
      MORPHO_ASSIGN_OR_RETURN(const double each,
                              bed_.Seconds(kSamples, run_rival));
      seconds[1] = std::min(seconds[1], each);
    }
    MORPHO_ASSIGN_OR_RETURN(seconds[0], bed_.Seconds(kSamples, run));
    return seconds;
  }

  runtime::Device& device_;
  runtime::Testbed bed_;
  runtime::Memory work_;
};

using Seconds = absl::StatusOr<std::array<double, 2>>;

Seconds Circular(Contest& contest, int64_t length) {
  const int64_t batch = kInputBytes / 8 / length;
  return contest.Convolve({.shape = {batch, length},
                           .axes = {1},
                           .mode = ConvolutionMode::kCircular},
                          {[&](Pipeline& rival) {
                            return rival.ConvolveCircularly(batch, length,
                                                            contest.filter());
                          }});
}

Seconds Causal(Contest& contest, int64_t length) {
  constexpr int64_t kChannels = 768;
  const ConvolutionProblem problem = {
      .shape = {kInputBytes / 4 / kChannels / length, kChannels, length},
      .axes = {2},
      .filter_shape = {1, kChannels, length},
      .mode = ConvolutionMode::kCausal,
      .domain = Domain::kReal};
  return contest.Convolve(problem, {[&](Pipeline& rival) {
                            return rival.ConvolveLinearly(
                                problem, 2 * length, length, contest.filter());
                          }});
}

Seconds Image(Contest& contest, int64_t side) {
  constexpr int64_t kFilterSide = 63;
  const ConvolutionProblem problem = {
      .shape = {kInputBytes / 4 / side / side, side, side},
      .axes = {1, 2},
      .filter_shape = {1, kFilterSide, kFilterSide},
      .domain = Domain::kReal};
  // The vendor gets its choice of the next three good lengths.
  const int64_t full = side + kFilterSide - 1;
  std::vector<Contest::Rival> rivals;
  for (const int64_t length :
       plan::SmoothNumbers(plan::DivideUp(full, 16), full)) {
    if (rivals.size() == 3) break;
    rivals.emplace_back([&, length](Pipeline& rival) {
      return rival.ConvolveLinearly(problem, 16 * length, full,
                                    contest.filter());
    });
  }
  return contest.Convolve(problem, rivals);
}

Seconds Spectrogram(Contest& contest, int64_t length) {
  const int64_t hop = length / 40 * 16;
  const int64_t frames = (kInputBytes / 4 - length) / hop / 2 * 2;
  std::vector<double> window(length);
  for (int64_t index = 0; index < length; ++index) {
    window[index] =
        0.5 - 0.5 * std::cos(2 * std::numbers::pi * static_cast<double>(index) /
                             static_cast<double>(length));
  }
  return contest.Transform({.shape = {frames, length},
                            .axes = {1},
                            .domain = Domain::kReal,
                            .input = {.strides = {hop, 1}},
                            .window = window,
                            .measure = Measure::kPower},
                           frames * (length / 2 + 1), [&](Pipeline& rival) {
                             return rival.TakeSpectrogram(frames, window, hop);
                           });
}

Seconds LowModes(Contest& contest, int64_t side) {
  constexpr int64_t kModes = 16;
  const int64_t batch = kInputBytes / 4 / side / side;
  return contest.Transform({.shape = {batch, side, side},
                            .axes = {1, 2},
                            .domain = Domain::kReal,
                            .output = {.shape = {batch, side, kModes}}},
                           2 * batch * side * kModes, [&](Pipeline& rival) {
                             return rival.KeepModes(batch, side, kModes);
                           });
}

Seconds RowCosines(Contest& contest, int64_t length) {
  const int64_t batch = kInputBytes / 4 / length;
  return contest.Transform({.shape = {batch, length},
                            .axes = {1},
                            .domain = Domain::kReal,
                            .bases = {Basis::kDct2}},
                           batch * length, [&](Pipeline& rival) {
                             return rival.TakeRowCosines(batch, length);
                           });
}

Seconds SquareCosines(Contest& contest, int64_t side) {
  const int64_t batch = kInputBytes / 8 / side / side;
  return contest.Transform({.shape = {batch, side, side},
                            .axes = {1, 2},
                            .precision = Precision::kF64,
                            .domain = Domain::kReal,
                            .bases = {Basis::kDct2}},
                           batch * side * side, [&](Pipeline& rival) {
                             return rival.TakeSquareCosines(batch, side);
                           });
}

using Operation = Seconds (*)(Contest&, int64_t);

Seconds Time(Operation operation, plan::Scalar scalar, int64_t size) {
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, runtime::DefaultDevice());
  if (device->is_simulated())
    return absl::UnimplementedError("the simulator has no vendor");
  MORPHO_ASSIGN_OR_RETURN(
      const plan::Problem arrays,
      plan::MakeProblem({.scalar = scalar,
                         .shape = {kArrayBytes / 2 / plan::Bytes(scalar)}}));
  MORPHO_ASSIGN_OR_RETURN(runtime::Testbed bed,
                          runtime::Testbed::Create(*device, arrays, 0));
  Contest contest(*device, std::move(bed));
  return operation(contest, size);
}

void Fused(benchmark::State& state, Operation operation,
           plan::Scalar scalar = plan::Scalar::kSingle) {
  const Seconds seconds = Time(operation, scalar, state.range());
  if (!seconds.ok()) return state.SkipWithError(seconds.status().ToString());
  const auto [ours, theirs] = *seconds;
  while (state.KeepRunning()) state.SetIterationTime(ours);
  state.counters["vendor_us"] = 1e6 * theirs;
  state.counters["ratio"] = theirs / ours;
}

void Once(benchmark::Benchmark* benchmark) {
  benchmark->UseManualTime()->Iterations(1)->Unit(benchmark::kMicrosecond);
}

BENCHMARK_CAPTURE(Fused, circular, Circular)
    ->Apply(Once)
    ->Arg(1024)
    ->Arg(4096)
    ->Arg(1000)
    ->Arg(65536);
BENCHMARK_CAPTURE(Fused, causal, Causal)
    ->Apply(Once)
    ->Arg(4096)
    ->Arg(1024)
    ->Arg(32768);
BENCHMARK_CAPTURE(Fused, image, Image)->Apply(Once)->Arg(1024)->Arg(600);
BENCHMARK_CAPTURE(Fused, spectrogram, Spectrogram)
    ->Apply(Once)
    ->Arg(400)
    ->Arg(2048);
BENCHMARK_CAPTURE(Fused, low_modes, LowModes)->Apply(Once)->Arg(256)->Arg(96);
BENCHMARK_CAPTURE(Fused, row_cosines, RowCosines)
    ->Apply(Once)
    ->Arg(1024)
    ->Arg(3000);
BENCHMARK_CAPTURE(Fused, square_cosines, SquareCosines, plan::Scalar::kDouble)
    ->Apply(Once)
    ->Arg(2048)
    ->Arg(720);

}  // namespace
}  // namespace morpho::bench

BENCHMARK_MAIN();
