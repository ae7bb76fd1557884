module;

#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>
#include <utility>

module morpho.twiddle.roots;

namespace morpho::twiddle {

std::complex<long double> Root(int64_t exponent, int64_t modulus) {
  // In units of an eighth of a turn over `modulus`.
  int64_t angle = 8 * ((exponent % modulus + modulus) % modulus);
  const bool lower_half = angle > 4 * modulus;
  if (lower_half) angle = 8 * modulus - angle;
  const bool left_half = angle > 2 * modulus;
  if (left_half) angle = 4 * modulus - angle;
  const bool steep = angle > modulus;
  if (steep) angle = 2 * modulus - angle;

  const long double radians = std::numbers::pi_v<long double> / 4 *
                              static_cast<long double>(angle) /
                              static_cast<long double>(modulus);
  long double cosine = std::cos(radians);
  long double sine = angle == modulus ? cosine : std::sin(radians);
  if (steep) std::swap(cosine, sine);
  return {left_half ? -cosine : cosine, lower_half ? sine : -sine};
}

}  // namespace morpho::twiddle
