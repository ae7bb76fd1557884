// A real image to its spectrum and back, on any device.

#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <numeric>
#include <vector>

#include "absl/status/status.h"
#include "morpho/devices.h"
#include "morpho/fft.h"

namespace {

constexpr int64_t kRows = 48;
constexpr int64_t kColumns = 50;

absl::Status RoundTrip(std::vector<float>& pixels) {
  morpho::Problem problem = {.shape = {kRows, kColumns},
                             .domain = morpho::Domain::kReal};
  const auto forward = morpho::Plan::Create(problem);
  problem.direction = morpho::Direction::kInverse;
  problem.scale = 1.0 / (kRows * kColumns);
  const auto inverse = morpho::Plan::Create(problem);

  const size_t bytes = pixels.size() * sizeof(float);
  const auto image = morpho::AllocateMemory(bytes);
  const auto spectrum = morpho::AllocateMemory(kRows * (kColumns / 2 + 1) *
                                               sizeof(std::complex<float>));
  absl::Status status = forward.status();
  status.Update(inverse.status());
  status.Update(image.status());
  status.Update(spectrum.status());
  if (!status.ok()) return status;

  status.Update(morpho::CopyToDevice(image->get(), pixels.data(), bytes));
  status.Update(forward->Execute(image->get(), spectrum->get()));
  status.Update(inverse->Execute(spectrum->get(), image->get()));
  status.Update(morpho::CopyToHost(pixels.data(), image->get(), bytes));
  return status;
}

}  // namespace

int main() {
  std::vector<float> pixels(kRows * kColumns);
  std::iota(pixels.begin(), pixels.end(), 0);
  const absl::Status status = RoundTrip(pixels);
  std::cout << status << " " << pixels[1000] << "\n";
  return status.ok() && std::abs(pixels[1000] - 1000) < 0.01 ? 0 : 1;
}
