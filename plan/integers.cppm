// The number theory that planning needs.

module;

#include <cstdint>
#include <vector>

export module morpho.plan.integers;

export namespace morpho::plan {

// The numbers 0, `stride`, ..., (`size` - 1) * `stride`.
struct Progression {
  int64_t size = 1;
  int64_t stride = 1;

  bool operator==(const Progression&) const = default;
};

// `value` / `divisor`, rounded up. Both are positive.
constexpr int64_t DivideUp(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

// The least multiple of `step` that is not below `value`.
constexpr int64_t RoundUp(int64_t value, int64_t step) {
  return DivideUp(value, step) * step;
}

// The product of a range of integers; 1 if it is empty.
template <typename Range>
constexpr int64_t Product(const Range& factors) {
  int64_t product = 1;
  for (const int64_t factor : factors) product *= factor;
  return product;
}

// The prime factors of `value`, ascending, with repeats.
std::vector<int64_t> PrimeFactors(int64_t value);

// The largest prime factor of `value`; 1 for 1.
int64_t LargestPrimeFactor(int64_t value);

// Every divisor of `value`, ascending.
std::vector<int64_t> Divisors(int64_t value);

// The numbers in [`least`, `most`] with no prime factor above 7, ascending.
std::vector<int64_t> SmoothNumbers(int64_t least, int64_t most);

// `left` * `right` modulo `modulus`, without overflow.
int64_t MultiplyModulo(int64_t left, int64_t right, int64_t modulus);

// The x in [0, `modulus`) with x * `value` = 1, modulo a small `modulus` that
// is coprime to `value`.
int64_t InverseModulo(int64_t value, int64_t modulus);

// The least generator of the multiplicative group modulo an odd `prime`.
int64_t PrimitiveRoot(int64_t prime);

}  // namespace morpho::plan
