// Lowers a pass's load and store.
module;

#include <span>

export module morpho.plan.kernel.accesses;

import morpho.plan.kernel;
import morpho.plan.kernel.digits;

export namespace morpho::plan {

// The layout on `side` of `route` as one of the transform's complex elements,
// which an edge may make of two reals. Unless those are neighbours, it only
// tells how close accesses lie.
Layout ElementLayout(const Route& route, Side side);

// Completes the access on `side` of `kernel`, which has the digits of the tile.
// `layout` is the ElementLayout().
void FinishAccess(const Route& route, const Layout& layout, Side side,
                  std::span<const LoweredPiece> pieces, const Loops& loops,
                  Kernel& kernel);

}  // namespace morpho::plan
