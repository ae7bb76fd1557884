// From a convolution as its caller states it to two transforms: that of its
// filter, and that of the signal, there and back.
module;

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.plan.problem.convolution;

import morpho.plan.problem;

export namespace morpho::plan {

// Which outputs are kept, as SciPy names them. kCausal keeps as many as the
// signal has, from the first; kCircular wraps the others round.
enum class Mode { kFull, kSame, kValid, kCausal, kCircular };

// A convolution as its caller states it.
struct Convolution {
  // Of the signal: its kind, which is kComplex or kRealToReal, scalars, shape,
  // axes, strides and placement.
  Description signal = {};
  // Along an axis that is not convolved, 1 or the signal's length, unless that
  // is 1. Empty for one filter as long as the period or the signal.
  std::vector<int64_t> filter_shape = {};
  std::vector<int64_t> filter_strides = {};
  Mode mode = Mode::kFull;
  bool correlates = false;
  // For kCircular, the shape to which both are padded; empty for the signal's.
  std::vector<int64_t> period = {};

  bool operator==(const Convolution&) const = default;
};

// The lengths at which a convolution is transformed.
struct Padding {
  // One for each axis of the signal.
  std::vector<int64_t> lengths;
  // If not 0, overlap-save takes the one axis in blocks that start this far
  // apart.
  int64_t hop = 0;

  bool operator==(const Padding&) const = default;
};

// What a convolution runs.
struct ConvolutionTransforms {
  Description signal;
  // Undoes the factor that the round trip leaves.
  double scale = 1;
  Description filter;
  // In real numbers, from the caller's filter to element zero of `filter`.
  int64_t filter_offset = 0;
};

// `convolution` with its defaults filled in, or an error that names the cause.
// The functions below take such a result.
absl::StatusOr<Convolution> Complete(Convolution convolution);

// The shape of the result.
std::vector<int64_t> OutputShape(const Convolution& convolution);

// The lengths that are worth trying for `axis`; a good guess comes first.
std::vector<int64_t> PaddedLengths(const Convolution& convolution, int axis);

// The first of those for each axis.
Padding FirstPadding(const Convolution& convolution);

// Whether `convolution` is right at `padding`, which may be any numbers.
bool Suits(const Convolution& convolution, const Padding& padding);

// The ways to take a long signal in blocks; often none.
std::vector<Padding> BlockPaddings(const Convolution& convolution);

// One that can take the paddings of `convolution`, and is as fast with each,
// but is the same for all of nearby sizes. The layouts of `convolution` are
// valid.
Convolution StandInFor(Convolution convolution);

// `padding` Suits() it, or is for the convolution that this stands in for.
ConvolutionTransforms TransformsOf(const Convolution& convolution,
                                   const Padding& padding);

}  // namespace morpho::plan
