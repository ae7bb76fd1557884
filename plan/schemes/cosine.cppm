// Cosine and sine transforms of n reals, in FFTW's scaling, as a Fourier
// transform F between two edges. Let wN = e^(-2 pi i / N), and let v be x in
// the order x[0], x[2], x[4], ..., x[3], x[1].
//
//   DCT-I    y[k] = 2 Re F(x with its ends halved, padded to 2(n - 1))[k]
//   DST-I    y[k] = -2 Im F(0 and then x, padded to 2(n + 1))[k + 1]
//   DCT-II   y[k] - i y[n - k] = 2 w4n^k F(v)[k]
//   DCT-III  y, in the order of v, = F(w4n^j (x[j] + i x[n - j]))
//   DCT-IV   for even n, with z[j] = x[2j] + i x[n - 1 - 2j]:
//              y[2k] - i y[n - 1 - 2k] = 2 w2n^k F(w8n^(4j + 1) z[j])[k]
//            for odd n, with the odd x negated:
//              y[k] = 2 Re(w8n^(2k + 1) F(w2n^j v[j])[k])
//   DST-II   the DCT-II of (-1)^j x[j], reversed
//   DST-III, DST-IV   (-1)^k times that DCT of x reversed
//
// J. Makhoul, "A fast cosine transform in one and two dimensions", IEEE Trans.
// Acoust. Speech Signal Process. 28 (1980), 27-34.

export module morpho.plan.schemes.cosine;

import morpho.plan.tree;

export namespace morpho::plan {

// The reduction of `axis`, which is expanded in cosines or sines.
Reduction CosineReduction(const Problem& problem, int axis);

}  // namespace morpho::plan
