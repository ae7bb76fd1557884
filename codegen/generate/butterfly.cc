module;

#include <algorithm>
#include <complex>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

module morpho.codegen.generate.butterfly;

import morpho.plan.kernel;
import morpho.twiddle;

namespace morpho::codegen {
namespace {

using Values = std::vector<Complex>;

// A root is written c * (1 + i t) with |t| <= 1. The product with c then fuses
// into the additions that follow, which saves two instructions in four.
Complex Rotate(Builder& builder, Complex a, int exponent, int modulus) {
  std::complex<long double> root = twiddle::Root(exponent, modulus);
  if (std::abs(root.imag()) > std::abs(root.real())) {
    a = TimesI(builder, a);
    root = {root.imag(), -root.real()};
  }
  const Value tangent = builder.Real(root.imag() / root.real());
  return Scale(
      builder,
      {builder.MultiplyAdd(a.imaginary, builder.Negate(tangent), a.real),
       builder.MultiplyAdd(a.real, tangent, a.imaginary)},
      builder.Real(root.real()));
}

// Inputs j and p - j enter every output as a sum with a cosine and a difference
// with a sine, and outputs k and p - k share both dot products.
Values OddPrime(Builder& builder, const Values& input) {
  const int prime = static_cast<int>(input.size());
  Values sums(prime / 2 + 1);
  Values differences(prime / 2 + 1);
  Values output(prime, input.front());
  for (int j = 1; j <= prime / 2; ++j) {
    sums[j] = Add(builder, input[j], input[prime - j]);
    differences[j] = Subtract(builder, input[j], input[prime - j]);
    output.front() = Add(builder, output.front(), sums[j]);
  }
  for (int k = 1; k <= prime / 2; ++k) {
    Complex even = input.front();
    Complex odd = {builder.Real(0), builder.Real(0)};
    const auto accumulate = [&](Complex& sum, Complex term, long double by) {
      sum =
          MultiplyAdd(builder, term, {builder.Real(by), builder.Real(0)}, sum);
    };
    // The first sine is factored out, to fuse into the last additions.
    const long double sine = twiddle::Root(k, prime).imag();
    for (int j = 1; j <= prime / 2; ++j) {
      const std::complex<long double> root = twiddle::Root(j * k, prime);
      accumulate(even, sums[j], root.real());
      accumulate(odd, differences[j], root.imag() / sine);
    }
    odd = Scale(builder, TimesI(builder, odd), builder.Real(sine));
    output[k] = Add(builder, even, odd);
    output[prime - k] = Subtract(builder, even, odd);
  }
  return output;
}

Values Forward(Builder& builder, const Values& input);

// Transforms of `inner` points, then of `outer` = size / `inner`.
// - Cooley-Tukey: input j0 * outer + j1 goes to output k0 + inner * k1, with
// the twiddle w^(j1 * k0) in between.
// - Good-Thomas, if the two are coprime: input j0 * outer + j1 * inner goes to
// the output that is k0 modulo inner and k1 modulo outer, with no twiddle.
//
// I. J. Good, J. R. Stat. Soc. B 20 (1958), 361-372.
Values CooleyTukeyOrGoodThomas(Builder& builder, const Values& input,
                               int inner) {
  const int size = static_cast<int>(input.size());
  const int outer = size / inner;
  const bool good_thomas = std::gcd(inner, outer) == 1;
  std::vector<Values> columns(inner, Values(outer));
  for (int low = 0; low < outer; ++low) {
    Values row(inner);
    for (int high = 0; high < inner; ++high) {
      row[high] =
          input[(high * outer + low * (good_thomas ? inner : 1)) % size];
    }
    row = Forward(builder, row);
    for (int k = 0; k < inner; ++k) columns[k][low] = row[k];
  }
  Values output(size);
  for (int low = 0; low < inner; ++low) {
    Values& column = columns[low];
    for (int j = 0; j < outer && !good_thomas; ++j) {
      column[j] = Rotate(builder, column[j], j * low, size);
    }
    column = Forward(builder, column);
    for (int k = low; k < size; k += inner) {
      output[k] = column[good_thomas ? k % outer : k / inner];
    }
  }
  return output;
}

Values Forward(Builder& builder, const Values& input) {
  const int size = static_cast<int>(input.size());
  if (size == 1) return input;
  if (size == 2) {
    return {Add(builder, input[0], input[1]),
            Subtract(builder, input[0], input[1])};
  }
  const std::vector<int64_t> primes = plan::PrimeFactors(size);
  if (primes.size() == 1) return OddPrime(builder, input);
  const int prime = static_cast<int>(primes.front());
  int power = 1;
  while (size / power % prime == 0) power *= prime;
  // A last level of radix 2 lets every twiddle fuse into its additions.
  return CooleyTukeyOrGoodThomas(builder, input,
                                 power < size ? power : size / prime);
}

}  // namespace

Complex Add(Builder& builder, Complex a, Complex b) {
  return {builder.Add(a.real, b.real), builder.Add(a.imaginary, b.imaginary)};
}

Complex Subtract(Builder& builder, Complex a, Complex b) {
  return {builder.Subtract(a.real, b.real),
          builder.Subtract(a.imaginary, b.imaginary)};
}

Complex Multiply(Builder& builder, Complex a, Complex b) {
  // Only this zero leaves the sign of another as it is.
  return MultiplyAdd(builder, a, b, {builder.Real(-0.0), builder.Real(-0.0)});
}

Complex Scale(Builder& builder, Complex a, Value factor) {
  return {builder.Multiply(a.real, factor),
          builder.Multiply(a.imaginary, factor)};
}

Complex Conjugate(Builder& builder, Complex a) {
  return {a.real, builder.Negate(a.imaginary)};
}

Complex TimesI(Builder& builder, Complex a) {
  return {builder.Negate(a.imaginary), a.real};
}

Complex MultiplyAdd(Builder& builder, Complex a, Complex b, Complex c) {
  // The two parts of each half stand side by side, so that they can be paired.
  const Complex half = {
      builder.MultiplyAdd(builder.Negate(a.imaginary), b.imaginary, c.real),
      builder.MultiplyAdd(a.real, b.imaginary, c.imaginary)};
  return {builder.MultiplyAdd(a.real, b.real, half.real),
          builder.MultiplyAdd(a.imaginary, b.real, half.imaginary)};
}

std::vector<Complex> Butterfly(Builder& builder, std::vector<Complex> values,
                               bool backward) {
  values = Forward(builder, values);
  if (backward) std::reverse(values.begin() + 1, values.end());
  return values;
}

// The even and the odd values are each such a transform, with w^2. Outputs k
// and k + size / 2 are p = even + odd * w * w_size^k, and 2 even - p.
std::vector<Complex> TwiddledButterfly(Builder& builder,
                                       const std::vector<Complex>& values,
                                       std::span<const Complex> powers) {
  const int size = static_cast<int>(values.size());
  if (size == 1) return values;
  Values halves[2];
  for (int j = 0; j < size; ++j) halves[j % 2].push_back(values[j]);
  for (Values& half : halves)
    half = TwiddledButterfly(builder, half, powers.subspan(1));
  Values output(size);
  for (int k = 0; k < size / 2; ++k) {
    // A quarter turn costs nothing.
    const bool turned = 4 * k >= size;
    const std::complex<long double> fixed =
        twiddle::Root(turned ? k - size / 4 : k, size);
    const Complex root =
        Multiply(builder, powers.front(),
                 {builder.Real(fixed.real()), builder.Real(fixed.imag())});
    const Complex even = halves[0][k];
    const Complex odd = halves[1][k];
    const Complex sum = MultiplyAdd(
        builder,
        turned ? Complex{odd.imaginary, builder.Negate(odd.real)} : odd, root,
        even);
    output[k] = sum;
    output[k + size / 2] =
        MultiplyAdd(builder, even, {builder.Real(2), builder.Real(0)},
                    {builder.Negate(sum.real), builder.Negate(sum.imaginary)});
  }
  return output;
}

}  // namespace morpho::codegen
