// The Cooley-Tukey algorithm. For n = n0 * N1 + n1 and k = k0 + N0 * k1, with
// wN = e^(-2 pi i / N),
//
//   X[k] = sum over n1 of wN1^(n1 k1) * wN^(n1 k0) *
//          sum over n0 of wN0^(n0 k0) * x[n].
//
// A pass for each sum is the four-step algorithm, with its twiddles and its
// transposition fused in. Here the axes are laid end to end, and that row of
// factors is cut into passes anywhere, inside an axis too.
//
// J. W. Cooley and J. W. Tukey, Math. Comp. 19 (1965), 297-301; D. H. Bailey,
// "FFTs in external or hierarchical memory", J. Supercomputing 4 (1990), 23-35.

export module morpho.plan.schemes.cooley_tukey;

import morpho.plan.schemes.chain;

export namespace morpho::plan {

// The most promising ways to cut `chain`, fastest first; none if a prime factor
// does not fit a tile. One of them splits as few axes as it can, because such
// passes run in place.
Candidates CooleyTukey(const Chain& chain, const Target& target);

}  // namespace morpho::plan
