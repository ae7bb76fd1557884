// A moving sum, and a power spectrogram of 16-bit samples. Host memory suits
// the simulator: run this with MORPHO_DEVICE=sim.

#include <cmath>
#include <cstdint>
#include <iostream>
#include <vector>

#include "absl/status/status.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"

namespace {

absl::Status MovingSum(const std::vector<float>& signal,
                       std::vector<float>& sums) {
  const std::vector<float> filter = {1, 1, 1};
  const auto convolution =
      morpho::Convolution::Create({.shape = {std::ssize(signal)},
                                   .filter_shape = {std::ssize(filter)},
                                   .mode = morpho::ConvolutionMode::kValid,
                                   .domain = morpho::Domain::kReal});
  if (!convolution.ok()) return convolution.status();
  std::vector<float> spectrum(convolution->spectrum_bytes() / sizeof(float));
  absl::Status status =
      convolution->PrepareFilter(filter.data(), spectrum.data());
  if (!status.ok()) return status;
  sums.resize(convolution->output_shape()[0]);
  return convolution->Execute(signal.data(), spectrum.data(), sums.data());
}

absl::Status Spectrogram(const std::vector<int16_t>& samples,
                         std::vector<float>& powers) {
  const int64_t frames = (std::ssize(samples) - 400) / 160 + 1;
  const auto plan =
      morpho::Plan::Create({.shape = {frames, 400},
                            .axes = {1},
                            .domain = morpho::Domain::kReal,
                            .input = {.strides = {160, 1}},
                            .input_type = morpho::InputType::kInt16,
                            .window = std::vector<double>(400, 1.0 / 400),
                            .measure = morpho::Measure::kPower});
  if (!plan.ok()) return plan.status();
  powers.resize(frames * 201);
  return plan->Execute(samples.data(), powers.data());
}

}  // namespace

int main() {
  std::vector<float> sums;
  std::vector<float> powers;
  absl::Status status = MovingSum({1, 2, 3, 4, 5}, sums);
  status.Update(Spectrogram(std::vector<int16_t>(16000, 3), powers));
  std::cout << status << "\n";
  if (!status.ok()) return 1;
  return std::abs(sums[2] - 12) + std::abs(powers[0] - 9) < 1e-4 ? 0 : 1;
}
