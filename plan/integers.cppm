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

// The least number from `value` on, and the greatest up to it, that is a power
// of two times a smooth odd number below `bound`. For a bound of 8 there are
// four to an octave.
int64_t CeilingWithOddPartBelow(int64_t value, int64_t bound);
int64_t FloorWithOddPartBelow(int64_t value, int64_t bound);

// For each n below 2^31, n / divisor = (2n * `multiplier` >> 32) >> `shift`.
//
// T. Granlund and P. L. Montgomery, "Division by invariant integers using
// multiplication", Proc. PLDI (1994), 61-72.
struct Reciprocal {
  int64_t multiplier = 0;
  int64_t shift = 0;
};

// `divisor` is from 1 to 2^31.
Reciprocal ReciprocalOf(int64_t divisor);

// `left` * `right` modulo `modulus`, without overflow.
int64_t MultiplyModulo(int64_t left, int64_t right, int64_t modulus);

// The x in [0, `modulus`) with x * `value` = 1, modulo a small `modulus` that
// is coprime to `value`.
int64_t InverseModulo(int64_t value, int64_t modulus);

// The least generator of the multiplicative group modulo an odd `prime`.
int64_t PrimitiveRoot(int64_t prime);

}  // namespace morpho::plan
