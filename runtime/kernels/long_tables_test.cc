#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "gtest/gtest.h"
#include "tools/status_matchers.h"

import morpho.plan;
import morpho.runtime.device;
import morpho.runtime.kernels.long_tables;
import morpho.runtime.sim.sim_device;
import morpho.twiddle;

namespace morpho::runtime {
namespace {

// The relative L2 difference between the device's table and the host's.
template <typename Real>
double DifferenceOf(twiddle::Table table) {
  table.precision =
      sizeof(Real) == 4 ? plan::Scalar::kSingle : plan::Scalar::kDouble;
  std::vector<Real> host(2 * table.count);
  std::vector<Real> made(host.size());
  twiddle::Fill(table, std::as_writable_bytes(std::span(host)));
  ABSL_EXPECT_OK(MakeLongTable(*Simulator("gfx942", 0).value(), table,
                               std::as_writable_bytes(std::span(made)).data()));
  double difference = 0;
  double norm = 0;
  for (size_t index = 0; index < host.size(); ++index) {
    difference += std::pow(made[index] - host[index], 2);
    norm += std::pow(host[index], 2);
  }
  return std::sqrt(difference / norm);
}

TEST(LongTablesTest, TheChirpIsTheHosts) {
  // The square of an index near the end has more than 40 bits.
  const twiddle::Table chirp = {.content = twiddle::Content::kChirp,
                                .count = 2200003,
                                .modulus = 2200003};
  EXPECT_LT(DifferenceOf<float>(chirp), 1e-9);
  EXPECT_LT(DifferenceOf<double>(chirp), 2e-16);
}

TEST(LongTablesTest, TheSpectrumIsTheHostsAndInItsOrder) {
  const twiddle::Table filter = {.content = twiddle::Content::kBluesteinFilter,
                                 .count = 40320,
                                 .modulus = 20011,
                                 .order = {{14, 180}, {16, 2520}, {180, 1}}};
  EXPECT_LT(DifferenceOf<float>(filter), 1e-9);
  EXPECT_LT(DifferenceOf<double>(filter), 5e-16);
}

}  // namespace
}  // namespace morpho::runtime
