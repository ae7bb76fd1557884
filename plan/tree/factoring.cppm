// The ways to transform one length inside a tile.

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
  std::vector<int64_t> radices;

  bool operator==(const Factor&) const = default;
};

// Factors in the order in which they are transformed.
using Factoring = std::vector<Factor>;

// `length`, which has no prime factor above kMaxButterflyPrime, as the fewest
// and most even radices, descending. Only a prime exceeds `cap`.
std::vector<int64_t> Radices(int64_t length, int cap);

// The most promising factorings of `length` with radices up to `cap`, by
// rising arithmetic. A length with small prime factors has just one.
std::vector<Factoring> Factorings(int64_t length, int cap);

// The arithmetic instructions of a butterfly of `radix`, per element.
double ButterflyOperations(int64_t radix);

// What a factoring asks of a workgroup, roughly.
struct RoughCounts {
  // The elements that a line takes in LDS.
  int64_t footprint = 1;
  int steps = 0;
  // Per element of the length: trips through LDS, and instructions.
  double exchanges = 0;
  double operations = 0;
};
RoughCounts RoughCountsOf(const Factoring& factoring);

}  // namespace morpho::plan
