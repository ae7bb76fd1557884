// How one length is transformed inside a tile.

module;

#include <cstdint>
#include <vector>

export module morpho.plan.tree.factoring;

export namespace morpho::plan {

// A butterfly costs as much per element as its prime is large. Beyond this, a
// convolution is cheaper and needs fewer registers.
inline constexpr int kMaxButterflyPrime = 31;

// The largest composite radix: 64 registers of data in single precision.
inline constexpr int kMaxRadix = 32;

// How one factor of a length is transformed.
enum class Method { kButterfly, kRader, kBluestein };

struct Factor {
  int64_t size = 1;
  Method method = Method::kButterfly;
  // The butterflies of a convolution.
  std::vector<int64_t> radices = {};

  bool operator==(const Factor&) const = default;
};

// Factors in the order in which they are transformed.
using Factoring = std::vector<Factor>;

// `length`, which has no prime factor above kMaxButterflyPrime, as the fewest
// and most even radices, descending. Only a prime exceeds `cap`.
std::vector<int64_t> Radices(int64_t length, int cap);

// The same, but with no prime shared among radices unless its power exceeds
// `cap`. Radices that share one stand together.
std::vector<int64_t> CoprimeRadices(int64_t length, int cap);

}  // namespace morpho::plan
