// Finds by timing what the cost model misses.

module;

#include <span>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.runtime.tune.tuner;

import morpho.assign;
import morpho.plan;
import morpho.runtime.device;
import morpho.runtime.executable;
import morpho.runtime.tune.testbed;

export namespace morpho::runtime {

// Plans predicted to take over this many times the best are not tried.
inline constexpr double kTuningSlack = 1.5;
// The samples of each time, and the least gain that is not taken for noise.
inline constexpr int kTuningSamples = 5;
inline constexpr double kLeastTuningGain = 1.01;

// The planner's best few plans, each in its best few shapes. The first is
// the one that it would choose.
std::vector<assign::Plan> Contenders(const plan::Problem& problem,
                                     const plan::Target& target,
                                     assign::Strategy strategy);

// Arrays on which any of `plans`, which are for one problem, can run.
absl::StatusOr<Testbed> TestbedFor(Device& device,
                                   std::span<const assign::Plan> plans);

// The seconds that each kernel of `executable` takes, over all of its launches.
absl::StatusOr<std::vector<double>> KernelSeconds(const Executable& executable,
                                                  Testbed& bed);

struct Winner {
  assign::Plan plan;
  double seconds = 0;
  // Those of the planner's own choice.
  double usual_seconds = 0;
};

// The fastest mixture of the shapes of `contenders`, from Contenders().
absl::StatusOr<Winner> Race(Device& device,
                            std::span<const assign::Plan> contenders);

}  // namespace morpho::runtime
