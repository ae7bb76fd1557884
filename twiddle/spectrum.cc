module;

#include <algorithm>
#include <complex>
#include <cstdint>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

module morpho.twiddle.spectrum;

import morpho.base.parallel;
import morpho.plan.integers;
import morpho.twiddle.roots;

namespace morpho::twiddle {
namespace {

// Enough work to be worth a thread.
constexpr int64_t kPointsOfATask = 1 << 14;

// A transform that fits the host's cache: decimation in time, one prime at a
// level.
template <typename Real>
class ShortTransform {
 public:
  using Complex = std::complex<Real>;

  explicit ShortTransform(int64_t length)
      : primes_(plan::PrimeFactors(length)), roots_(length) {
    const Roots<Real> roots(length);
    for (int64_t index = 0; index < length; ++index)
      roots_[index] = roots[index];
  }

  std::vector<Complex> Of(const Complex* input, int64_t stride) const {
    std::vector<Complex> output(roots_.size());
    std::vector<Complex> terms(primes_.empty() ? 0 : std::ranges::max(primes_));
    Run(input, stride, primes_, output, terms);
    return output;
  }

 private:
  void Run(const Complex* input, int64_t stride,
           std::span<const int64_t> primes, std::span<Complex> output,
           std::span<Complex> terms) const {
    if (primes.empty()) {
      output.front() = *input;
      return;
    }
    const int64_t radix = primes.front();
    const int64_t count = std::ssize(output) / radix;
    const int64_t step = std::ssize(roots_) / std::ssize(output);
    for (int64_t part = 0; part < radix; ++part) {
      if (count == 1) {
        output[part] = input[part * stride];
      } else {
        Run(input + part * stride, stride * radix, primes.subspan(1),
            output.subspan(part * count, count), terms);
      }
    }
    for (int64_t low = 0; low < count; ++low) {
      const auto term = [&](int64_t part) {
        return Multiply(output[part * count + low], roots_[part * low * step]);
      };
      if (radix == 2) {
        const Complex odd = term(1);
        output[count + low] = output[low] - odd;
        output[low] += odd;
        continue;
      }
      terms[0] = output[low];
      for (int64_t part = 1; 2 * part < radix; ++part) {
        const Complex one = term(part);
        const Complex other = term(radix - part);
        terms[part] = one + other;
        terms[radix - part] = one - other;
        output[low] += terms[part];
      }
      for (int64_t high = 1; 2 * high < radix; ++high) {
        Complex cosines = terms[0];
        Complex sines;
        for (int64_t part = 1; 2 * part < radix; ++part) {
          const Complex& root = roots_[part * high % radix * count * step];
          cosines += terms[part] * root.real();
          sines += terms[radix - part] * root.imag();
        }
        const Complex turned(-sines.imag(), sines.real());
        output[high * count + low] = cosines + turned;
        output[(radix - high) * count + low] = cosines - turned;
      }
    }
  }

  std::vector<int64_t> primes_;
  std::vector<Complex> roots_;
};

// Takes `values` as a matrix: its columns, their twiddles, and then its rows.
template <typename Real>
std::vector<std::complex<Real>> Compute(
    std::vector<std::complex<Real>> values) {
  const int64_t length = std::ssize(values);
  const std::vector<int64_t> divisors = plan::Divisors(length);
  const int64_t columns = divisors[divisors.size() / 2];
  const int64_t rows = length / columns;

  const Roots<Real> roots(length);
  const ShortTransform<Real> down(rows);
  ParallelFor(columns, plan::DivideUp(kPointsOfATask, rows),
              [&](int64_t column) {
                const auto line = down.Of(&values[column], columns);
                for (int64_t row = 0; row < rows; ++row)
                  values[row * columns + column] =
                      Multiply(line[row], roots[row * column]);
              });

  std::vector<std::complex<Real>> spectrum(length);
  const ShortTransform<Real> across(columns);
  ParallelFor(rows, plan::DivideUp(kPointsOfATask, columns), [&](int64_t row) {
    const auto line = across.Of(&values[row * columns], 1);
    for (int64_t column = 0; column < columns; ++column)
      spectrum[column * rows + row] = line[column];
  });
  return spectrum;
}

}  // namespace

std::vector<std::complex<double>> Spectrum(
    std::vector<std::complex<double>> values) {
  return Compute(std::move(values));
}

std::vector<std::complex<long double>> Spectrum(
    std::vector<std::complex<long double>> values) {
  return Compute(std::move(values));
}

}  // namespace morpho::twiddle
