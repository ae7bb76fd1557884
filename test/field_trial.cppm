// Runs a transform in bricks between guards, and compares it with FFTW.

module;

#include <cstdint>
#include <memory>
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
};

// A seeded small problem: of any kind, rank and placement, cut into uneven and
// empty slabs, pencils or blocks, with gaps and permuted strides.
FieldTrial RandomFieldTrial(uint32_t seed, int rank_count, int device_count);

// Runs the part of `rank`. An error if that fails, touches what is not its own,
// or exceeds the bound of the undivided transform.
absl::Status CheckField(const FieldTrial& trial, int rank,
                        std::shared_ptr<Communicator> communicator);

}  // namespace morpho::test
