// Complex arithmetic in IR, and butterflies of any radix.

module;

#include <span>
#include <vector>

export module morpho.codegen.generate.butterfly;

import morpho.codegen.ir;
import morpho.codegen.ir.builder;

export namespace morpho::codegen {

struct Complex {
  Value real = kNoValue;
  Value imaginary = kNoValue;
};

// Each returns what its name says.
Complex Add(Builder& builder, Complex a, Complex b);
Complex Subtract(Builder& builder, Complex a, Complex b);
Complex Multiply(Builder& builder, Complex a, Complex b);
Complex Scale(Builder& builder, Complex a, Value factor);
Complex Conjugate(Builder& builder, Complex a);
Complex TimesI(Builder& builder, Complex a);

// a * b + c.
Complex MultiplyAdd(Builder& builder, Complex a, Complex b, Complex c);

// The discrete Fourier transform of `values`, in natural order and unscaled.
std::vector<Complex> Butterfly(Builder& builder, std::vector<Complex> values,
                               bool backward);

// The forward one of `values`[j] * w^j, for a power of two of them. `powers`[i]
// is w^(2^i). It takes a fifth fewer instructions than the products and then
// the butterfly would.
std::vector<Complex> TwiddledButterfly(Builder& builder,
                                       const std::vector<Complex>& values,
                                       std::span<const Complex> powers);

}  // namespace morpho::codegen
