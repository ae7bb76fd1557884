// Shapes that nobody chose, to show that speed does not depend on a list.

module;

#include <cstdint>
#include <string>

export module morpho.check.random_cases;

export namespace morpho::check {

// The text of a file of array cases. Rank (1 to 3) and domain are uniform, and
// a transform has 2^4 to 2^24 points, uniform in the logarithm. In half of the
// cases the lengths are rounded up to have no prime factor above 7, as users do
// who are free to. One case in five is in f16, with the powers of two that
// cuFFT needs there, and the others in f32 or f64. A batch makes the input
// about `bytes`, and in half of the cases some of it lies between or after the
// axes. A case is packed, in place, to rows or has gaps after its rows.
std::string RandomCases(int count, uint32_t seed, int64_t bytes = 256 << 20);

}  // namespace morpho::check
