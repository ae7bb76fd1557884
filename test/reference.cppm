// The right answer, from FFTW in a higher precision.

module;

#include <complex>
#include <cstdint>
#include <vector>

export module morpho.test.reference;

import morpho.plan;

export namespace morpho::test {

using Number = std::complex<long double>;

// The shape of the transform on `side`, and of the array that holds it or a
// part.
std::vector<int64_t> WholeShapeOf(const plan::Description& description,
                                  plan::Side side);
std::vector<int64_t> ShapeOf(const plan::Description& description,
                             plan::Side side);

// The unscaled transform of `values`, a packed array of the whole shape;
// `backward` matters for a complex one. FFTW works in long double for f64, and
// otherwise in double.
std::vector<Number> Reference(const plan::Description& description,
                              bool backward, std::vector<Number> values);

}  // namespace morpho::test
