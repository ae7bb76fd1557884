// From the arguments of hipFFT's planning functions to a transform.

module;

#include <cstdint>
#include <vector>

#include "hipfft/hipfft.h"

export module morpho.hipfft.request;

import morpho.rocfft.transform;

export namespace morpho::hipfft {

// What was asked for, whose placement and, if complex, direction are left open;
// or why it is refused.
struct Request {
  hipfftResult result = HIPFFT_SUCCESS;
  rocfft::Transform transform = {};
};

// A request that has only its type and precision: from a hipfftType, or from
// three hipDataTypes.
Request OfType(int type);
Request OfDataTypes(int input, int output, int execution);

// `typed` for packed arrays of `lengths`, slowest first.
Request Packed(Request typed, const std::vector<int64_t>& lengths,
               int64_t batch);

// One side of hipfftPlanMany and its kin.
template <typename Integer>
struct Embedding {
  const Integer* embed;
  int64_t stride;
  int64_t distance;
};

// `typed` with the layout of those functions. `Integer` is int or long long.
template <typename Integer>
Request Many(Request typed, int rank, const Integer* lengths,
             Embedding<Integer> input, Embedding<Integer> output,
             int64_t batch);

}  // namespace morpho::hipfft
