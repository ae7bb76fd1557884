// The normal operator of a scanner with several coils, as one graph. Host
// memory suits the simulator: run this with MORPHO_DEVICE=sim.

#include <complex>
#include <cstdint>
#include <iostream>
#include <vector>

#include "absl/status/status.h"
#include "morpho/fft.h"
#include "morpho/graph.h"

int main() {
  constexpr int64_t kCoils = 4;
  constexpr int64_t kSide = 24;
  morpho::Graph graph;
  const morpho::Expression image = graph.Input({kSide, kSide});
  const morpho::Expression coils = graph.Input({kCoils, kSide, kSide});
  const morpho::Expression mask =
      graph.Input({kSide, 1}, {morpho::Storage::kInt8, morpho::Domain::kReal});
  graph.Output((Conj(coils) * Ifft(mask * Fft(coils * image, {1, 2}), {1, 2}))
                   .Summed({0}));
  const auto plan = morpho::GraphPlan::Create(graph);

  // With every line sampled, and coils whose powers add up to 1, nothing
  // changes.
  const std::vector<std::complex<float>> pixels(kSide * kSide, {3, 4});
  const std::vector<std::complex<float>> gains(kCoils * kSide * kSide,
                                               {0, 0.5});
  const std::vector<int8_t> lines(kSide, 1);
  std::vector<std::complex<float>> result(pixels.size());
  const absl::Status status =
      plan.ok() ? plan->Execute({pixels.data(), gains.data(), lines.data()},
                                {result.data()})
                : plan.status();
  std::cout << status << ": " << result.back() << "\n";
  return status.ok() && std::abs(result.back() - pixels.back()) < 1e-5 ? 0 : 1;
}
