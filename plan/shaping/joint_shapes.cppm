// Shapes the passes that make up one kernel: a single pass, or the passes of a
// relay or a pipeline, which share their threads, registers and LDS.

module;

#include <span>
#include <string>
#include <vector>

export module morpho.plan.shaping.joint_shapes;

import morpho.plan.kernel;
import morpho.plan.shaping;

export namespace morpho::plan {

// A shape for each pass of a kernel, and their predicted cycles together.
struct JointShape {
  std::vector<Shape> shapes;
  double cycles = 0;
};

// At most `count` joint shapes for `routes` that fit `target`, fastest first.
// `words` is empty, or has the ShapeWord() of each pass.
std::vector<JointShape> BestJointShapes(
    std::span<const Route> routes, const Target& target, int count,
    std::span<const std::string> words = {});

// The kernels of `joint`. The search has only bounded their LDS, and taken each
// exchange to be in place if it can be, so this also corrects those two counts.
std::vector<Kernel> MakeKernels(std::span<const Route> routes,
                                JointShape& joint, const Target& target);

}  // namespace morpho::plan
