// Finds by timing the best shapes for a graph's fused transforms.

module;

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.runtime.tune.fused_tuner;

import morpho.runtime.executable;

export namespace morpho::runtime {

struct FusedWinner {
  // As Sweep::recipe has it.
  std::vector<std::string> recipe;
  double seconds = 0;
  // Those of the planner's own choice.
  double usual_seconds = 0;
};

// One for each of `sweeps` of `executable`, which have a TuningNameOf(). It
// times them on the arrays of `arguments`, and leaves no result in the outputs.
absl::StatusOr<std::vector<FusedWinner>> RaceSweeps(
    const Executable& executable, std::span<const int> sweeps,
    Arguments arguments);

}  // namespace morpho::runtime
