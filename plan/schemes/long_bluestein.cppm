// Bluestein's algorithm for an axis with a prime factor too large for a tile.
// With F the transform at a padded length that does split, and c the chirp,
//
//   X = c * F^-1(F(c * x) * F(conj(c))).
//
// The last pass of F, the product and the first pass of F^-1 are one, and the
// spectrum is never put in order. See bluestein.cppm for the citation.

export module morpho.plan.schemes.long_bluestein;

import morpho.plan.schemes.chain;

export namespace morpho::plan {

// The most promising padded lengths and cuts for `chain`, which has one axis,
// fastest first. That axis is not half of a real one.
Candidates LongBluestein(const Chain& chain, const Target& target);

}  // namespace morpho::plan
