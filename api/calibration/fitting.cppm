// Fits the cost model to timings. Above all it should rank rivals rightly.

module;

#include <map>
#include <span>
#include <string>
#include <vector>

export module morpho.calibration.fitting;

import morpho.plan;

export namespace morpho::calibration {

// Of one kernel.
struct Timing {
  std::vector<plan::Counts> passes;
  double cycles = 0;
  // How often the counts' launch is made in those.
  double launches = 1;
};
// Those of one kernel in different shapes.
using Rivals = std::vector<Timing>;
// For each way to cut and sweep a problem, by its words, those of each kernel.
using Case = std::map<std::string, std::vector<Rivals>>;

// The median of how far predictions are off, as a share.
double MedianError(std::span<const Case> cases, const plan::Target& target);

// `target` with the numbers that fit `cases`. One of which they say little
// stays near that of `prior`.
plan::Target Fitted(std::span<const Case> cases, plan::Target prior,
                    plan::Target target);

}  // namespace morpho::calibration
