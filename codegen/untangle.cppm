// The step between a half-length transform of reals and their half spectrum.

export module morpho.codegen.untangle;

import morpho.codegen.tile;
import morpho.plan;

export namespace morpho::codegen {

// Turns the one element of `round` into the two that the step reads.
void Prepare(Tile& tile, const plan::Untangle& untangle, Round& round);

// Turns those into the two that it writes.
void Apply(Tile& tile, const plan::Untangle& untangle, Round& round);

}  // namespace morpho::codegen
