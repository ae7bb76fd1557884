// Bluestein's algorithm. As 2jk = j^2 + k^2 - (k - j)^2, with the chirp
// c[j] = e^(-pi i j^2 / n),
//
//   X[k] = c[k] * sum over j < n of (c[j] * x[j]) * conj(c[k - j]),
//
// which is a convolution, and cyclic at any length from 2n - 2: the chirp is
// symmetric, so its two ends may share an element.
//
// L. I. Bluestein, "A linear filtering approach to the computation of discrete
// Fourier transform", IEEE Trans. Audio Electroacoust. 18 (1970), 451-455.

module;

#include <bit>
#include <cstdint>
#include <vector>

export module morpho.plan.schemes.bluestein;

import morpho.plan.integers;
import morpho.plan.tree.factoring;

export namespace morpho::plan {

// The smooth lengths at which `length` can be convolved, ascending, up to the
// first power of two.
inline std::vector<int64_t> BluesteinLengths(int64_t length) {
  const int64_t least = 2 * length - 2;
  return SmoothNumbers(least,
                       static_cast<int64_t>(std::bit_ceil<uint64_t>(least)));
}

// The transforms of `size` within a tile, with radices up to `cap`.
inline std::vector<Factor> BluesteinFactors(int64_t size, int cap) {
  // More padding than this is repaid only by the butterflies of a power of two.
  constexpr double kMostPadding = 1.25;
  const std::vector<int64_t> lengths = BluesteinLengths(size);
  std::vector<Factor> factors;
  for (const int64_t padded : lengths) {
    if (padded <= kMostPadding * (2 * size - 2) || padded == lengths.back())
      factors.push_back({size, Method::kBluestein, Radices(padded, cap)});
  }
  return factors;
}

}  // namespace morpho::plan
