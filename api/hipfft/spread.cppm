// A hipFFT transform that is spread over several GPUs or ranks.

module;

#include <array>
#include <cstddef>
#include <map>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "morpho/bricks.h"

export module morpho.hipfft.spread;

import morpho.rocfft.transform;

export namespace morpho::hipfft {

struct Spread {
  rocfft::Transform transform;
  // This process's.
  std::vector<int> gpus;
  // Its communicator, and the caller's own bricks if there are any.
  Distribution given;
  // By whether it is in place, whether its input is shuffled, and whether
  // inverse.
  std::map<std::array<bool, 3>, FieldPlan> plans = {};
  // For each of `gpus`.
  std::vector<size_t> work_bytes = {};

  // Whether arrays can be shuffled at all, and whether a transform in place
  // leaves one so.
  bool can_shuffle() const {
    return transform.batch == 1 && transform.lengths.size() > 1 &&
           given.input.empty();
  }
  bool EndsShuffled(bool begins_shuffled) const;

  // The brick of a side on each of `gpus`.
  absl::StatusOr<std::vector<Brick>> BricksOf(bool input, bool shuffled) const;

  // The bytes that such a brick spans.
  size_t BytesOf(const Brick& brick, bool input) const;

  // Fills `plans` and `work_bytes`, and compiles nothing.
  absl::Status Plan();
};

}  // namespace morpho::hipfft
