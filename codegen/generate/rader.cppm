// The stages of Rader's algorithm, whose identity is in
// plan/schemes/rader.cppm. Element zero is no part of the convolution. It
// travels as an extra element of the round that has index zero, and waits in
// LDS beside the tile.

export module morpho.codegen.generate.rader;

import morpho.codegen.generate.tile;
import morpho.plan.kernel;

export namespace morpho::codegen {

// Gives the elements of `round` the places g^(`sign` * parts), and appends
// element zero.
void Permute(Tile& tile, const plan::RaderPermutation& stage, int sign,
             Round& round);

// Each runs its stage. For a gather, Permute() precedes the exchange.
void Apply(Tile& tile, const plan::RaderGather& gather, Round& round);
void Apply(Tile& tile, const plan::RaderSpectrum& spectrum, Round& round);
void Apply(Tile& tile, const plan::RaderScatter& scatter, Round& round);

}  // namespace morpho::codegen
