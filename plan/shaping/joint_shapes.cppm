// Shapes the passes that make up one kernel: a single pass, or the passes of a
// relay, which share their threads, registers and LDS.

module;

#include <span>
#include <vector>

export module morpho.plan.shaping.joint_shapes;

import morpho.plan.shaping;
import morpho.plan.target;
import morpho.plan.tree.route;

export namespace morpho::plan {

// A shape for each pass of a kernel, and their predicted cycles together.
struct JointShape {
  std::vector<Shape> shapes;
  double cycles = 0;
};

// At most `count` joint shapes for `routes` that fit `target`, fastest first.
std::vector<JointShape> BestJointShapes(std::span<const Route> routes,
                                        const Target& target, int count);

}  // namespace morpho::plan
