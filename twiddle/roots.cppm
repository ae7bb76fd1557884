// Roots of unity in extended precision.

module;

#include <bit>
#include <complex>
#include <cstdint>
#include <vector>

export module morpho.twiddle.roots;

export namespace morpho::twiddle {

// exp(-2 pi i `exponent` / `modulus`). The angle is reduced to the first octant
// in exact integers, so symmetric roots agree to the last bit and those on an
// axis are exact. `modulus` is below 2^60.
std::complex<long double> Root(int64_t exponent, int64_t modulus);

// A product without the checks for infinities that std::complex makes.
template <typename Real>
std::complex<Real> Multiply(std::complex<Real> a, std::complex<Real> b) {
  return {a.real() * b.real() - a.imag() * b.imag(),
          a.real() * b.imag() + a.imag() * b.real()};
}

// All roots of one modulus, each the product of two from small tables. That is
// far quicker than Root(), and within two units in the last place of `Real`.
template <typename Real>
class Roots {
 public:
  explicit Roots(int64_t modulus)
      : shift_(static_cast<int>(std::bit_width<uint64_t>(modulus)) / 2) {
    for (int64_t low = 0; low >> shift_ == 0; ++low) {
      low_.emplace_back(Root(low, modulus));
    }
    for (int64_t high = 0; high << shift_ < modulus; ++high) {
      high_.emplace_back(Root(high << shift_, modulus));
    }
  }

  // `exponent` is in [0, modulus).
  std::complex<Real> operator[](int64_t exponent) const {
    return Multiply(high_[exponent >> shift_],
                    low_[exponent & (low_.size() - 1)]);
  }

 private:
  int shift_;
  std::vector<std::complex<Real>> low_;
  std::vector<std::complex<Real>> high_;
};

}  // namespace morpho::twiddle
