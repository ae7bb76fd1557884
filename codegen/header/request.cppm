// A transform that a user's own kernel calls, on elements in its registers.

module;

#include <cstdint>
#include <vector>

export module morpho.codegen.header.request;

import morpho.plan;

export namespace morpho::codegen {

struct HeaderRequest {
  // Slowest first. Each is at least 2.
  std::vector<int64_t> lengths = {};
  plan::Scalar precision = plan::Scalar::kSingle;
  bool real = false;
  // Whether a thread has the spectrum's elements where it had the signal's.
  bool natural = false;
  // Unless 0: the threads, and the most elements that each may hold.
  int threads = 0;
  int elements = 0;

  // The shape of the signal, which is the input, or of the spectrum.
  std::vector<int64_t> ShapeOf(plan::Side side) const {
    std::vector<int64_t> shape = lengths;
    if (real && side == plan::Side::kOutput)
      shape.back() = shape.back() / 2 + 1;
    return shape;
  }
};

}  // namespace morpho::codegen
