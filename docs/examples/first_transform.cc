// Host memory suits the simulator: run this with MORPHO_DEVICE=sim. On a GPU,
// the arrays come from hipMalloc.

#include <complex>
#include <iostream>
#include <vector>

#include "absl/status/status.h"
#include "morpho/fft.h"

int main() {
  std::vector<std::complex<float>> signal(8 * 1024, 1);
  std::vector<std::complex<float>> spectrum(8 * 1024);
  const auto plan = morpho::Plan::Create({.shape = {8, 1024}, .axes = {1}});
  const absl::Status status =
      plan.ok() ? plan->Execute(signal.data(), spectrum.data()) : plan.status();
  std::cout << status << " " << spectrum[0] << "\n";
  return spectrum[0] == 1024.0F ? 0 : 1;
}
