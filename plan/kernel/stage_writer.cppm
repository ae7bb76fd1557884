// The butterflies, products and regroupings that transform the pieces of a
// pass.

module;

#include <span>

export module morpho.plan.kernel.stage_writer;

import morpho.plan.kernel;
import morpho.plan.kernel.digits;
import morpho.plan.kernel.step_writer;
import morpho.plan.tree;

export namespace morpho::plan {

// Gives `writer` the stages of each piece in turn, and those of a round trip
// back again. `kernel` gains the digits that large primes need.
void WriteStages(const Route& route, std::span<const LoweredPiece> pieces,
                 const Loops& loops, Kernel& kernel, StepWriter& writer);

}  // namespace morpho::plan
