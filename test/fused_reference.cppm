// The right answer to a fused operation, from its definition: each step on its
// own, with FFTW for the transforms.
module;

#include <cstdint>
#include <vector>

export module morpho.test.fused_reference;

import morpho.plan;
import morpho.test.reference;

export namespace morpho::test {

// A result, and the mean square of all its elements before any were dropped,
// which is what an error must be small beside.
struct Expected {
  std::vector<Number> values;
  long double mean_square = 0;
};

// The result of `description` for `input`, a packed array.
Expected Transformed(const plan::Description& description, bool backward,
                     double scale, const std::vector<Number>& input);

// The result of `convolution`, from plan::Complete(), for two packed arrays.
Expected Convolved(const plan::Convolution& convolution, double scale,
                   const std::vector<Number>& signal,
                   const std::vector<Number>& filter);

// `values`, of `shape`, with `axes` running backward.
std::vector<Number> Flipped(const std::vector<Number>& values,
                            const std::vector<int64_t>& shape,
                            const std::vector<int>& axes);

}  // namespace morpho::test
