// The recipes of docs/cookbook.md. Each returns its error. Host memory suits
// the simulator: run this with MORPHO_DEVICE=sim.

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <numbers>
#include <vector>

#include "absl/status/status.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"

namespace {

using morpho::ConvolutionMode;
using morpho::Direction;
using morpho::Domain;
using Reals = std::vector<float>;
using Modes = std::vector<std::complex<float>>;

constexpr int64_t kN = 24;

void Check(const absl::Status& status) {
  if (status.ok()) return;
  std::cerr << status << "\n";
  std::_Exit(1);
}

// A program would create each plan once, and keep it.
void Transform(const morpho::Problem& problem, const void* input,
               void* output) {
  const auto plan = morpho::Plan::Create(problem);
  Check(plan.ok() ? plan->Execute(input, output) : plan.status());
}

Reals Convolve(const morpho::ConvolutionProblem& problem, const Reals& signal,
               const Reals& filter) {
  const auto convolution = morpho::Convolution::Create(problem);
  Check(convolution.status());
  Reals spectrum(convolution->spectrum_bytes() / sizeof(float));
  Reals result(signal.size());
  Check(convolution->PrepareFilter(filter.data(), spectrum.data()));
  Check(convolution->Execute(signal.data(), spectrum.data(), result.data()));
  return result;
}

// cos(2 y + 3 x), sampled at rows * columns points of a period.
Reals Wave(int64_t rows = kN, int64_t columns = kN) {
  Reals wave;
  for (double y = 0; std::ssize(wave) < rows * columns; ++y)
    for (int x = 0; x < columns; ++x)
      wave.push_back(static_cast<float>(
          std::cos(2 * std::numbers::pi *
                   (2 * y / static_cast<double>(rows) +
                    3.0 * x / static_cast<double>(columns)))));
  return wave;
}

float Distance(const Reals& one, const Reals& other) {
  float sum = 0;
  for (size_t index = 0; index < one.size(); ++index)
    sum += std::abs(one[index] - other[index]);
  return sum / static_cast<float>(one.size());
}

float Poisson() {
  const auto solver =
      morpho::Convolution::Create({.shape = {kN, kN},
                                   .mode = ConvolutionMode::kCircular,
                                   .domain = Domain::kReal});
  Check(solver.status());
  Modes green;
  for (int64_t row = 0; row < kN; ++row)
    for (int64_t x = 0, y = std::min(row, kN - row); x <= kN / 2; ++x)
      green.emplace_back(x + y == 0 ? 0
                                    : -1 / static_cast<float>(x * x + y * y));
  Reals source = Wave();
  for (float& value : source) value *= -13;
  Reals solution(source.size());
  Check(solver->Execute(source.data(), green.data(), solution.data()));
  return Distance(solution, Wave());
}

float Dealiasing() {
  constexpr int64_t kMost = (kN - 1) / 3;
  const morpho::Layout kept = {.shape = {2 * kMost + 1, kMost + 1},
                               .first = {-kMost, 0}};
  Modes modes((2 * kMost + 1) * (kMost + 1));
  Reals field = Wave();
  Transform({.shape = {kN, kN}, .domain = Domain::kReal, .output = kept},
            field.data(), modes.data());
  Transform({.shape = {kN, kN},
             .domain = Domain::kReal,
             .direction = Direction::kInverse,
             .scale = 1.0 / (kN * kN),
             .input = kept},
            modes.data(), field.data());
  return Distance(field, Wave());
}

float CentredTransforms() {
  const morpho::Layout centred = {.shape = {kN}, .first = {-kN / 2}};
  const Modes ones(kN, 1);
  Modes spectrum(kN);
  Transform({.shape = {kN}, .input = centred, .output = centred}, ones.data(),
            spectrum.data());
  return std::abs(spectrum[kN / 2] - static_cast<float>(kN));
}

float Spectrogram() {
  constexpr int64_t kFrames = 23;
  const std::vector<int16_t> samples((kFrames - 1) * 160 + 400, 3);
  Reals powers(kFrames * 201);
  Transform({.shape = {kFrames, 400},
             .axes = {1},
             .domain = Domain::kReal,
             .input = {.strides = {160, 1}},
             .input_type = morpho::InputType::kInt16,
             .window = std::vector<double>(400, 1.0 / 400),
             .measure = morpho::Measure::kPower},
            samples.data(), powers.data());
  return std::abs(powers.end()[-201] - 9);
}

// One channel becomes two: itself, and its negative.
float NeuralOperator() {
  constexpr int64_t kModes = 4;
  const Reals weights = {1, -1};
  Modes modes(2 * kModes * kModes);
  Transform({.shape = {kN, kN},
             .domain = Domain::kReal,
             .output = {.shape = {2 * kModes, kModes}, .first = {-kModes, 0}}},
            Wave().data(), modes.data());
  Modes mixed;
  Reals expected;
  for (const float weight : weights) {
    for (const std::complex<float> mode : modes) mixed.push_back(weight * mode);
    for (const float value : Wave()) expected.push_back(weight * value);
  }
  Reals result(expected.size());
  Transform(
      {.shape = {2, kN, kN},
       .axes = {1, 2},
       .domain = Domain::kReal,
       .direction = Direction::kInverse,
       .scale = 1.0 / (kN * kN),
       .input = {.shape = {2, 2 * kModes, kModes}, .first = {0, -kModes, 0}}},
      mixed.data(), result.data());
  return Distance(result, expected);
}

float LongConvolution() {
  const Reals signal = {1, 2, 3};
  const Reals taps = {1, 0, 2};
  const Reals gradient = {1, 1, 1};
  morpho::ConvolutionProblem problem = {
      .shape = {3}, .mode = ConvolutionMode::kCausal, .domain = Domain::kReal};
  const Reals output = Convolve(problem, signal, taps);
  problem.correlate = true;
  const Reals of_signal = Convolve(problem, gradient, taps);
  const Reals of_taps = Convolve(problem, gradient, signal);
  return Distance(output, {1, 2, 5}) + Distance(of_signal, {3, 1, 1}) +
         Distance(of_taps, {6, 3, 1});
}

float Resampling() {
  const morpho::Layout below_nyquist = {.shape = {kN / 2}};
  Modes spectrum(kN / 2);
  Reals finer(60);
  Transform({.shape = {kN},
             .domain = Domain::kReal,
             .scale = 1.0 / kN,
             .output = below_nyquist},
            Wave(1, kN).data(), spectrum.data());
  Transform({.shape = {60},
             .domain = Domain::kReal,
             .direction = Direction::kInverse,
             .input = below_nyquist},
            spectrum.data(), finer.data());
  return Distance(finer, Wave(1, 60));
}

// 1 4 5
// 2 1 4
// 3 2 1
float Toeplitz() {
  const Reals column_then_row = {1, 2, 3, 0, 5, 4};
  const Reals product = Convolve({.shape = {3},
                                  .mode = ConvolutionMode::kCircular,
                                  .domain = Domain::kReal,
                                  .period = {6}},
                                 {1, 1, 1}, column_then_row);
  return Distance(product, {10, 7, 6});
}

}  // namespace

int main() {
  bool right = true;
  for (const auto recipe :
       {Poisson, Dealiasing, CentredTransforms, Spectrogram, NeuralOperator,
        LongConvolution, Resampling, Toeplitz}) {
    const float error = recipe();
    std::cout << error << "\n";
    right = right && error < 1e-4;
  }
  return right ? 0 : 1;
}
