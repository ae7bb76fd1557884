// Chooses a plan tree, and a buffer, a layout and a kernel for each pass.
// Nothing here touches a device.

module;

#include <vector>

#include "absl/status/statusor.h"

export module morpho.assign;

export import morpho.assign.kernels;
export import morpho.assign.recipe;
export import morpho.assign.schedule;
import morpho.plan;

export namespace morpho::assign {

// How far the rough cost of a tree can be trusted.
inline constexpr double kRoughSlack = 1.25;

// How work memory is traded for speed.
enum class Strategy {
  // The least work memory, then the fastest.
  kMinBuffer,
  // The fastest with at most one temporary, which holds only some of the batch
  // where that costs little.
  kBalance,
  // The fastest, whatever the memory.
  kMaxFusion,
};

// The best schedule for `problem` on `target`.
absl::StatusOr<Schedule> Assign(const plan::Problem& problem,
                                const plan::Target& target, Strategy strategy);

// Schedules for different trees and sweeps, the best first. Those predicted to
// take over `slack` times as long as the best are left out.
std::vector<Schedule> Schedules(const plan::Problem& problem,
                                const plan::Target& target, Strategy strategy,
                                double slack);

// Schedules() with their cycles but no shapes or kernels, which is quicker.
std::vector<Schedule> UnshapedSchedules(const plan::Problem& problem,
                                        const plan::Target& target,
                                        Strategy strategy,
                                        double slack = kRoughSlack);

}  // namespace morpho::assign
