// Times kernels around emitted headers beside Morpho's own plans, on 512 MiB.

#include <algorithm>
#include <complex>
#include <cstdint>
#include <functional>
#include <memory>
#include <random>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "benchmark/benchmark.h"
#include "morpho/convolution.h"
#include "morpho/devices.h"
#include "morpho/fft.h"
#include "morpho/header.h"

import morpho.bench.support.header_kernel;
import morpho.plan;
import morpho.runtime;

namespace morpho::bench {
namespace {

using Numbers = std::vector<std::complex<float>>;
using Run = std::function<absl::Status()>;

constexpr int64_t kPoints = 1 << 26;
constexpr int kRepeats = 10;

absl::StatusOr<double> Seconds(runtime::Device& device, const Run& run) {
  std::vector<double> samples(9);
  for (double& sample : samples) {
    MORPHO_ASSIGN_OR_RETURN(sample, device.Time(nullptr, [&] {
      for (int count = 0; count < kRepeats; ++count)
        MORPHO_RETURN_IF_ERROR(run());
      return absl::OkStatus();
    }));
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2] / kRepeats;
}

absl::Status Compare(const Numbers& expected, const Numbers& actual) {
  double wrong = 0;
  double all = 0;
  for (size_t index = 0; index < expected.size(); ++index) {
    wrong += std::norm(actual[index] - expected[index]);
    all += std::norm(expected[index]);
  }
  return wrong < 1e-12 * all ? absl::OkStatus()
                             : absl::InternalError("the two results differ");
}

absl::Status Measure(std::vector<int64_t> shape, HeaderUse use,
                     benchmark::State& state) {
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, runtime::DefaultDevice());
  const int64_t points = plan::Product(shape);
  const int64_t batch = kPoints / points;
  Numbers host(batch * points);
  std::minstd_rand random(1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  for (auto& number : host) number = {uniform(random), uniform(random)};
  const size_t bytes = host.size() * sizeof(host[0]);
  // The input, the output, and the filter's spectrum in each of two forms.
  std::shared_ptr<void> arrays[4];
  for (std::shared_ptr<void>& array : arrays) {
    MORPHO_ASSIGN_OR_RETURN(array, AllocateMemory(bytes));
  }
  void* const in = arrays[0].get();
  void* const out = arrays[1].get();
  MORPHO_RETURN_IF_ERROR(CopyToDevice(in, host.data(), bytes));
  MORPHO_ASSIGN_OR_RETURN(
      const Run emitted, HeaderKernel(*device, {.shape = shape}, use, batch, in,
                                      out, arrays[2].get()));

  const std::vector<int> axes =
      shape.size() == 1 ? std::vector{1} : std::vector{1, 2};
  shape.insert(shape.begin(), batch);
  MORPHO_ASSIGN_OR_RETURN(const Plan plan,
                          Plan::Create({.shape = shape, .axes = axes}));
  Run own = [&] { return plan.Execute(in, out); };
  if (use == HeaderUse::kConvolution) {
    // The filter is the first signal.
    MORPHO_ASSIGN_OR_RETURN(
        const Convolution convolution,
        Convolution::Create({.shape = shape,
                             .axes = axes,
                             .filter_shape = {1, points},
                             .mode = ConvolutionMode::kCircular,
                             .domain = Domain::kComplex,
                             .scale = static_cast<double>(points)}));
    MORPHO_RETURN_IF_ERROR(plan.Execute(in, arrays[2].get()));
    MORPHO_RETURN_IF_ERROR(convolution.PrepareFilter(in, arrays[3].get()));
    own = [&, convolution] {
      return convolution.Execute(in, arrays[3].get(), out);
    };
  }
  Numbers expected(host.size());
  MORPHO_RETURN_IF_ERROR(emitted());
  MORPHO_RETURN_IF_ERROR(CopyToHost(host.data(), out, bytes));
  MORPHO_RETURN_IF_ERROR(own());
  MORPHO_RETURN_IF_ERROR(CopyToHost(expected.data(), out, bytes));
  MORPHO_RETURN_IF_ERROR(Compare(expected, host));
  MORPHO_ASSIGN_OR_RETURN(const double seconds, Seconds(*device, emitted));
  MORPHO_ASSIGN_OR_RETURN(const double own_seconds, Seconds(*device, own));
  state.counters["over_own"] = seconds / own_seconds;
  while (state.KeepRunning()) state.SetIterationTime(seconds);
  return absl::OkStatus();
}

void Header(benchmark::State& state, HeaderUse use) {
  std::vector<int64_t> shape = {state.range(0), state.range(1)};
  std::erase(shape, 1);
  const absl::Status status = Measure(shape, use, state);
  if (!status.ok()) state.SkipWithError(status.ToString());
}

void Once(benchmark::Benchmark* each) {
  each->UseManualTime()->Iterations(1)->Unit(benchmark::kMicrosecond);
}
BENCHMARK_CAPTURE(Header, forward, HeaderUse::kForward)
    ->ArgsProduct({{1}, {256, 1000, 1024, 4096, 360, 1009, 2187}})
    ->Args({64, 64})
    ->Apply(Once);
BENCHMARK_CAPTURE(Header, convolution, HeaderUse::kConvolution)
    ->ArgsProduct({{1}, {1024, 4096, 1000}})
    ->Apply(Once);

}  // namespace
}  // namespace morpho::bench

BENCHMARK_MAIN();
