module;

#include <bit>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <utility>

#include "morpho/fft.h"

module morpho.check.reference;

namespace morpho::check {
namespace {

constexpr long double kPi = std::numbers::pi_v<long double>;

// exp(-i pi `numerator` / `denominator`).
Number Turn(int64_t numerator, int64_t denominator) {
  return std::polar(1.0L, -kPi * (numerator % (2 * denominator)) / denominator);
}

Line Conjugated(Line line) {
  for (Number& number : line) number = std::conj(number);
  return line;
}

// Stockham's radix 2, for a power of two.
Line PowerOfTwo(Line line) {
  const int64_t half = std::ssize(line) / 2;
  Line roots(half);
  for (int64_t index = 0; index < half; ++index)
    roots[index] = Turn(index, half);
  Line next(line.size());
  for (int64_t stride = 1; stride <= half; stride *= 2) {
    for (int64_t index = 0; index < half; ++index) {
      const int64_t start = index - index % stride;
      next[index + start] = line[index] + line[index + half];
      next[index + start + stride] =
          (line[index] - line[index + half]) * roots[start];
    }
    line.swap(next);
  }
  return line;
}

// Bluestein's identity: j k = (j^2 + k^2 - (k - j)^2) / 2.
Line AnyLength(Line line) {
  const int64_t length = std::ssize(line);
  const size_t padded = std::bit_ceil(2 * line.size());
  Line chirp(padded);
  for (int64_t index = 0; index < length; ++index) {
    const Number turn = Turn(index * index, length);
    line[index] *= turn;
    chirp[index] = chirp[(padded - index) % padded] = std::conj(turn);
  }
  line.resize(padded);
  line = PowerOfTwo(std::move(line));
  const Line spectrum = PowerOfTwo(chirp);
  for (size_t index = 0; index < padded; ++index)
    line[index] *= spectrum[index];
  line = Fourier(std::move(line), Direction::kInverse);
  line.resize(length);
  for (int64_t index = 0; index < length; ++index)
    line[index] *= std::conj(chirp[index]) / static_cast<long double>(padded);
  return line;
}

}  // namespace

Line Fourier(Line line, Direction direction) {
  if (direction == Direction::kInverse)
    return Conjugated(
        Fourier(Conjugated(std::move(line)), Direction::kForward));
  return std::has_single_bit(line.size()) ? PowerOfTwo(std::move(line))
                                          : AnyLength(std::move(line));
}

// X[k] = 2 sum over j of x[j] cos or sin(pi (j + a / 2) (k + b / 2) / (n + c)),
// where a term on an axis of symmetry counts once.
Line Trigonometric(const Line& line, Basis basis) {
  constexpr int kShifts[][3] = {{0, 0, -1}, {1, 0, 0}, {0, 1, 0}, {1, 1, 0},
                                {2, 2, 1},  {1, 2, 0}, {2, 1, 0}, {1, 1, 0}};
  const auto [a, b, c] = kShifts[static_cast<int>(basis)];
  const int64_t half_period = std::ssize(line) + c;
  Line result(line.size());
  for (int64_t k = 0; k < std::ssize(line); ++k) {
    for (int64_t j = 0; j < std::ssize(line); ++j) {
      const Number turn = Turn((2 * j + a) * (2 * k + b), 4 * half_period);
      const long double count = (2 * j + a) % (2 * half_period) == 0 ? 1 : 2;
      result[k] +=
          count * line[j] * (basis < Basis::kDst1 ? turn.real() : -turn.imag());
    }
  }
  return result;
}

Line Convolved(const Line& signal, const Line& filter, size_t period) {
  Line result(period);
  for (size_t tap = 0; tap < filter.size(); ++tap) {
    for (size_t index = 0; index < signal.size(); ++index)
      result[(index + tap) % period] += signal[index] * filter[tap];
  }
  return result;
}

}  // namespace morpho::check
