// Transforms of one line on the host, in long double. They share no code with
// the planner or its tables.

module;

#include <complex>
#include <cstddef>
#include <vector>

#include "morpho/fft.h"

export module morpho.check.reference;

export namespace morpho::check {

using Number = std::complex<long double>;
using Line = std::vector<Number>;

// X[k] = sum over j of x[j] exp(-+2 pi i j k / n), for any n.
Line Fourier(Line line, Direction direction);

// The cosine or sine transform `basis`, by its definition.
Line Trigonometric(const Line& line, Basis basis);

// All n + m - 1 sums of products, wrapped round at `period`.
Line Convolved(const Line& signal, const Line& filter, size_t period);

}  // namespace morpho::check
