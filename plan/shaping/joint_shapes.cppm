// Shapes the passes that make up one kernel: a single pass, or the passes of a
// relay or a pipeline, which share their threads, registers and LDS.

module;

#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"

export module morpho.plan.shaping.joint_shapes;

import morpho.plan.cost;
import morpho.plan.kernel;
import morpho.plan.shaping;

export namespace morpho::plan {

// One way to shape each pass of a kernel, and what the greediest of them takes.
struct JointChoice {
  std::vector<int> shapes;
  Counts needs;
};

// The cycles of a shape of a pass, in a kernel that takes as much as `needs`.
using JointCycles =
    absl::FunctionRef<double(int pass, int shape, const Counts& needs)>;

// The choices that are worth costing, given the threads, registers and LDS of
// the shapes of each pass. For each count of threads and of workgroups on a
// unit, each pass has its fastest shape that leaves room for as many.
std::vector<JointChoice> JointChoices(
    std::span<const std::vector<Counts>> passes, JointCycles cycles,
    const Target& target);

// A shape for each pass of a kernel, and their predicted cycles together.
struct JointShape {
  std::vector<Shape> shapes;
  double cycles = 0;
};

// `shapes` as those of one kernel. Its cycles are infinite if they cannot be.
JointShape Joined(std::vector<Shape> shapes, const Target& target);

// At most `count` joint shapes for `routes` that fit `target`, fastest first.
std::vector<JointShape> BestJointShapes(std::span<const Route> routes,
                                        const Target& target, int count);

// The kernels of `joint`. The search has only bounded their LDS, and taken each
// exchange to be in place if it can be, so this also corrects those two counts.
std::vector<Kernel> MakeKernels(std::span<const Route> routes,
                                JointShape& joint, const Target& target);

}  // namespace morpho::plan
