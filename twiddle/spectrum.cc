module;

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

module morpho.twiddle.spectrum;

import morpho.plan;
import morpho.twiddle.roots;

namespace morpho::twiddle {
namespace {

// Decimation in time, one prime at a level.
template <typename Real>
class Transform {
 public:
  using Complex = std::complex<Real>;

  explicit Transform(int64_t length) : roots_(length) {}

  void Run(const Complex* input, int64_t stride,
           std::span<const int64_t> primes, std::span<Complex> output) {
    if (primes.empty()) {
      output.front() = *input;
      return;
    }
    const int64_t radix = primes.front();
    const int64_t count = std::ssize(output) / radix;
    for (int64_t part = 0; part < radix; ++part) {
      Run(input + part * stride, stride * radix, primes.subspan(1),
          output.subspan(part * count, count));
    }
    terms_.resize(radix);
    for (int64_t low = 0; low < count; ++low) {
      for (int64_t part = 0; part < radix; ++part) {
        terms_[part] = Rotate(output[part * count + low], part * low * stride);
      }
      for (int64_t high = 0; high < radix; ++high) {
        Complex sum = terms_.front();
        for (int64_t part = 1; part < radix; ++part) {
          sum +=
              radix == 2 && high == 1
                  ? -terms_[part]
                  : Rotate(terms_[part], part * high % radix * count * stride);
        }
        output[high * count + low] = sum;
      }
    }
  }

 private:
  Complex Rotate(Complex value, int64_t exponent) const {
    return exponent == 0 ? value : Multiply(value, roots_[exponent]);
  }

  Roots<Real> roots_;
  std::vector<Complex> terms_;
};

template <typename Real>
std::vector<std::complex<Real>> Compute(
    const std::vector<std::complex<Real>>& values) {
  std::vector<std::complex<Real>> spectrum(values.size());
  Transform<Real>(std::ssize(values))
      .Run(values.data(), 1, plan::PrimeFactors(std::ssize(values)), spectrum);
  return spectrum;
}

}  // namespace

std::vector<std::complex<double>> Spectrum(
    const std::vector<std::complex<double>>& values) {
  return Compute(values);
}

std::vector<std::complex<long double>> Spectrum(
    const std::vector<std::complex<long double>>& values) {
  return Compute(values);
}

}  // namespace morpho::twiddle
