// Places the passes of one tree in buffers, as a shortest path through the
// placements between them.

module;

#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"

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

// Whether the result of pass number `pass` may go to a placement.
using Allowed = absl::FunctionRef<bool(size_t pass, const Placement&)>;

// The way with the least traffic through placements that are `allowed`, if
// there is one. Ties go to fewer temporaries, then to passes in place, then to
// fewer switches between planar and interleaved.
std::optional<Routing> FindRouting(const plan::Problem& problem,
                                   const plan::Node& tree, Allowed allowed,
                                   bool padded, const plan::Target& target);

}  // namespace morpho::assign
