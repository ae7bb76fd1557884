// Chooses among butterflies, Rader and Bluestein for the factors of a length
// that fits a tile.

module;

#include <cstdint>
#include <vector>

export module morpho.plan.schemes.factorings;

export import morpho.plan.tree.factoring;

export namespace morpho::plan {

// The most promising factorings of `length` with radices up to `cap`, by rising
// arithmetic. A length with small prime factors has just one. A prime above
// `max_prime` is a convolution.
std::vector<Factoring> Factorings(int64_t length, int cap,
                                  int max_prime = kMaxButterflyPrime);

}  // namespace morpho::plan
