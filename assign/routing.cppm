// Places the passes of one tree in buffers, as a shortest path through the
// placements between them.

module;

#include <optional>
#include <vector>

export module morpho.assign.routing;

import morpho.assign.placements;
import morpho.plan;

export namespace morpho::assign {

// A tree's way through memory.
struct Routing {
  std::vector<plan::Pass> passes;
  // Before the first pass, and after each.
  std::vector<Placement> placements;
  // The mean of plan::TrafficFactor() over the passes.
  double traffic = 1;
};

// The way with the least traffic that uses at most `temporaries`, if there is
// one. Ties go to fewer temporaries, then to passes in place, then to fewer
// switches between planar and interleaved.
std::optional<Routing> FindRouting(const plan::Problem& problem,
                                   const plan::Node& tree, int temporaries,
                                   bool padded, const plan::Target& target);

}  // namespace morpho::assign
