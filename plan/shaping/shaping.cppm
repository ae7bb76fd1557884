// Chooses the radices, tile and threads of a pass by the cost model.

module;

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

export module morpho.plan.shaping;

import morpho.plan.cost;
import morpho.plan.kernel;
import morpho.plan.kernel.lowering;

export namespace morpho::plan {

// Every choice that makes a kernel of a route, and the predicted outcome.
struct Shape {
  Outline outline;
  int64_t lines = 1;
  bool split_exchange = false;
  bool keeps_factors = false;
  Counts counts;
  double cycles = 0;
};

// At most `count` shapes that fit `target`, fastest first. For a pass that
// shares its kernel they differ in their threads or in how many workgroups
// share a unit.
std::vector<Shape> BestShapes(const Route& route, const Target& target,
                              int count);

// `model`, a shape of the same pass in another problem of its size class, with
// the counts of `route`. It keeps its registers and LDS, which its code depends
// on; nothing if that is too little.
std::optional<Shape> ShapeLike(Shape model, const Route& route,
                               const Target& target);

// `shape`, one of the route's, with other `lines` and `threads`. It may not
// fit.
Shape Resized(Shape shape, const Route& route, int64_t lines, int threads,
              const Target& target);

// The kernel that `shape`, one of the route's, stands for.
Kernel MakeKernel(const Route& route, const Shape& shape, const Target& target);

}  // namespace morpho::plan
