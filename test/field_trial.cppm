// Runs a transform in bricks between guards, and compares it with FFTW.

module;

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "morpho/bricks.h"
#include "morpho/fft.h"

export module morpho.test.field_trial;

export namespace morpho::test {

// The bricks of all ranks.
struct FieldTrial {
  Problem problem;
  std::vector<Distribution> ranks;
  // If set, it is a convolution with a spectrum of that domain.
  std::optional<Domain> spectrum = {};
};

// A seeded small problem: of any kind, rank and placement, cut into uneven and
// empty slabs, pencils or blocks, with gaps and permuted strides. If `fused`,
// it is padded, cropped or a convolution, or several of those.
FieldTrial RandomFieldTrial(uint32_t seed, int rank_count, int device_count,
                            bool fused = false);

// Runs the part of `rank`. An error if that fails, touches what is not its own,
// or exceeds the bound of the undivided transform.
absl::Status CheckField(const FieldTrial& trial, int rank,
                        std::shared_ptr<Communicator> communicator);

}  // namespace morpho::test
