// Times a Poisson solve in four bricks on one GPU: as a convolution, and as two
// transforms of the field with a product between them.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "benchmark/benchmark.h"
#include "morpho/bricks.h"
#include "morpho/devices.h"
#include "morpho/fft.h"

import morpho.api.cpp.fields;
import morpho.bench.support.plain_kernel;
import morpho.runtime;
import morpho.runtime.bricks.field_executable;

namespace morpho::bench {
namespace {

constexpr int64_t kLength = 512;
constexpr int64_t kPoints = kLength * kLength * kLength;

using Run = std::function<absl::Status()>;

// An array for each brick, of `value` at each of its indices.
struct Arrays {
  Arrays(const std::vector<Brick>& bricks, auto value) {
    for (const auto& [lower, upper, strides, device] : bricks) {
      std::vector<decltype(value(0, 0, 0))> host;
      for (int64_t x = lower[0]; x < upper[0]; ++x)
        for (int64_t y = lower[1]; y < upper[1]; ++y)
          for (int64_t z = lower[2]; z < upper[2]; ++z)
            host.push_back(value(x, y, z));
      const size_t bytes = host.size() * sizeof(host[0]);
      owners.push_back(AllocateMemory(bytes).value());
      CopyToDevice(owners.back().get(), host.data(), bytes).IgnoreError();
      written.push_back(owners.back().get());
      read.push_back(written.back());
      counts.push_back(static_cast<int64_t>(host.size()));
    }
  }

  std::vector<std::shared_ptr<void>> owners;
  std::vector<void*> written;
  std::vector<const void*> read;
  std::vector<int64_t> counts;
};

// A plane wave whose wavenumber has the square 14.
float Density(int64_t x, int64_t y, int64_t z) {
  return static_cast<float>(
      std::cos(2 * M_PI * static_cast<double>(x - 2 * y + 3 * z) / kLength));
}

float Green(int64_t x, int64_t y, int64_t z) {
  const auto square = [](int64_t index) {
    return std::pow(static_cast<float>(std::min(index, kLength - index)), 2.0F);
  };
  return 1 / std::max(1.0F, square(x) + square(y) + square(z));
}

absl::Status CheckPotential(const Arrays& density, const Arrays& potential) {
  for (size_t brick = 0; brick < density.counts.size(); ++brick) {
    std::vector<float> given(density.counts[brick]);
    std::vector<float> solved(given.size());
    const size_t bytes = given.size() * sizeof(float);
    MORPHO_RETURN_IF_ERROR(
        CopyToHost(given.data(), density.read[brick], bytes));
    MORPHO_RETURN_IF_ERROR(
        CopyToHost(solved.data(), potential.read[brick], bytes));
    if (!std::ranges::equal(given, solved, [](float left, float right) {
          return std::abs(left - 14 * right) < 1e-4;
        }))
      return absl::InternalError("the potential is wrong");
  }
  return absl::OkStatus();
}

// The spectrum is cut along `axis`. As `peers`, each brick counts as a device.
absl::StatusOr<double> Seconds(bool convolves, int axis, bool peers) {
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, runtime::DefaultDevice());
  Problem problem = {.shape = {kLength, kLength, kLength},
                     .domain = Domain::kReal};
  MORPHO_ASSIGN_OR_RETURN(
      Distribution slabs,
      SplitEvenly(problem,
                  peers ? std::vector{0, 1, 2, 3} : std::vector<int>(4), 0,
                  axis));
  const Arrays density(slabs.input, Density);
  const Arrays potential(slabs.input, [](auto...) { return 0.0F; });
  const Arrays green(slabs.output, Green);
  const Arrays spectrum(slabs.output, [](auto...) { return 0.0; });
  const auto plan = [&](std::optional<Domain> filter) {
    return api::FieldExecutableFor(
        problem, slabs,
        [&](int) -> absl::StatusOr<runtime::Device*> { return device; },
        filter);
  };
  MORPHO_ASSIGN_OR_RETURN(const auto convolution, plan(Domain::kReal));
  MORPHO_ASSIGN_OR_RETURN(const auto forward, plan(std::nullopt));
  problem.direction = Direction::kInverse;
  problem.scale = 1.0 / kPoints;
  problem.may_destroy_input = true;
  std::swap(slabs.input, slabs.output);
  MORPHO_ASSIGN_OR_RETURN(const auto inverse, plan(std::nullopt));
  std::vector<Run> products;
  for (size_t brick = 0; brick < green.counts.size(); ++brick) {
    MORPHO_ASSIGN_OR_RETURN(
        products.emplace_back(),
        PlainKernel(
            *device,
            "Two<float> v = ((Two<float>*)out)[i]; float g = ((const "
            "float*)in)[i]; ((Two<float>*)out)[i] = {g * v.x, g * v.y};",
            green.counts[brick], green.read[brick], spectrum.written[brick]));
  }
  const auto solve = [&]() -> absl::Status {
    if (convolves)
      return convolution->Execute({.inputs = density.read,
                                   .outputs = potential.written,
                                   .spectra = green.read});
    MORPHO_RETURN_IF_ERROR(forward->Execute({density.read, spectrum.written}));
    for (const Run& product : products) MORPHO_RETURN_IF_ERROR(product());
    return inverse->Execute(
        {spectrum.read, potential.written, /*backward=*/true});
  };
  MORPHO_RETURN_IF_ERROR(solve());
  MORPHO_RETURN_IF_ERROR(CheckPotential(density, potential));
  std::vector<double> samples(15);
  for (double& sample : samples) {
    MORPHO_ASSIGN_OR_RETURN(sample, device->Time(nullptr, solve));
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

void Poisson(benchmark::State& state) {
  const absl::StatusOr<double> seconds =
      Seconds(state.range(0) != 0, static_cast<int>(state.range(1)),
              state.range(2) != 0);
  if (!seconds.ok()) return state.SkipWithError(seconds.status().ToString());
  while (state.KeepRunning()) state.SetIterationTime(*seconds);
}
BENCHMARK(Poisson)
    ->ArgNames({"convolution", "axis", "peers"})
    ->ArgsProduct({{0, 1}, {0, 1}, {0, 1}})
    ->UseManualTime()
    ->Iterations(1)
    ->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace morpho::bench

BENCHMARK_MAIN();
