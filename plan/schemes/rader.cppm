// Rader's algorithm. For a prime p with the primitive root g, and with
// w = e^(-2 pi i / p),
//
//   X[g^-k] = x[0] + sum over j < p - 1 of x[g^j] * w^(g^(j - k)),
//   X[0]    = x[0] + sum over j < p - 1 of x[g^j],
//
// which is a cyclic convolution of length p - 1, with no padding.
//
// C. M. Rader, "Discrete Fourier transforms when the number of data samples is
// prime", Proc. IEEE 56 (1968), 1107-1108.

module;

#include <cstdint>
#include <optional>

export module morpho.plan.schemes.rader;

import morpho.plan.integers;
import morpho.plan.tree.factoring;

export namespace morpho::plan {

// The transform of `prime` with radices up to `cap`; nothing unless butterflies
// can serve `prime` - 1.
inline std::optional<Factor> RaderFactor(int64_t prime, int cap) {
  if (LargestPrimeFactor(prime - 1) > kMaxButterflyPrime) return std::nullopt;
  return Factor{prime, Method::kRader, Radices(prime - 1, cap)};
}

}  // namespace morpho::plan
