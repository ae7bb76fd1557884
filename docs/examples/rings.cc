// The mean round each ring of a weather grid, whose rings differ in length.
// Host memory suits the simulator: run this with MORPHO_DEVICE=sim.

#include <complex>
#include <cstdint>
#include <iostream>
#include <vector>

#include "absl/status/status.h"
#include "morpho/fft.h"
#include "morpho/group.h"

int main() {
  constexpr int64_t kLevels = 3;
  morpho::GroupProblem rings = {.domain = morpho::Domain::kReal};
  std::vector<float> grid;
  std::vector<std::complex<float>> spectra;
  for (int64_t length = 20; length <= 144; length += 4) {
    rings.members.push_back({.length = length,
                             .count = kLevels,
                             .scale = 1.0 / static_cast<double>(length)});
    grid.resize(grid.size() + kLevels * length, 288);
    spectra.resize(spectra.size() + kLevels * (length / 2 + 1));
  }

  const auto group = morpho::Group::Create(rings);
  const absl::Status status =
      group.ok() ? group->Execute(grid.data(), spectra.data()) : group.status();
  const std::complex<float> last_mean = spectra.end()[-(144 / 2 + 1)];
  std::cout << status << ": " << last_mean << "\n";
  return status.ok() && std::abs(last_mean - 288.0F) < 1e-3 ? 0 : 1;
}
