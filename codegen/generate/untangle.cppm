// The step between a half-length transform of reals and their half spectrum.
// With m = length / 2, and Z the transform of the reals in pairs,
//
//   even = Z[k] + conj(Z[m - k]),  odd = i w^k (Z[k] - conj(Z[m - k])),
//   X[k] = (even - odd) / 2,       X[m - k] = conj(even + odd) / 2.
//
// plan/schemes/real.cppm has the source.

export module morpho.codegen.generate.untangle;

import morpho.codegen.generate.tile;
import morpho.plan.kernel;

export namespace morpho::codegen {

// Turns the one element of `round` into the two that the step reads.
void Prepare(Tile& tile, const plan::Untangle& untangle, Round& round);

// Turns those into the two that it writes.
void Apply(Tile& tile, const plan::Untangle& untangle, Round& round);

}  // namespace morpho::codegen
