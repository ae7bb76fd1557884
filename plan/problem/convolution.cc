module;

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <numeric>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.plan.problem.convolution;

import morpho.plan.integers;
import morpho.plan.problem.arrays;
import morpho.plan.problem.canonical;

namespace morpho::plan {
namespace {

// Blocks overlap by a multiple of this, so that they start on whole cache
// lines.
constexpr int64_t kBlockAlignment = 32;
// A shorter block is mostly overhead, and after a few doublings the overlap no
// longer matters.
constexpr int64_t kLeastBlock = 256;
constexpr int kBlockLengths = 4;
// The least length whose odd part is below each of these is tried for padding:
// more factors of two pad more, and transform faster. So nearby lengths share
// their kernels. Only with several axes, whose padding multiplies, are the
// first two worth their compiles.
constexpr int64_t kOddBounds[] = {32, 16, 8, 4, 2};
constexpr int64_t kSingleAxisBound = 8;

bool IsConvolved(const Convolution& convolution, int axis) {
  return absl::c_linear_search(convolution.signal.axes, axis);
}

// Whether `axis` is the one along which a linear convolution pairs its reals.
bool IsNegacyclic(const Convolution& convolution, int axis) {
  return convolution.mode != Mode::kCircular &&
         convolution.signal.kind != Kind::kComplex &&
         axis == convolution.signal.axes.back();
}

// The outputs along `axis`, among those of the full convolution.
Range KeptRange(const Convolution& convolution, int axis) {
  const int64_t signal = convolution.signal.shape[axis];
  const int64_t filter = convolution.filter_shape[axis];
  if (!IsConvolved(convolution, axis)) return {0, signal};
  switch (convolution.mode) {
    case Mode::kFull:
      return {0, signal + filter - 1};
    case Mode::kSame:
      return {(filter - 1) / 2, signal};
    case Mode::kValid:
      return {std::min(signal, filter) - 1, std::abs(signal - filter) + 1};
    case Mode::kCausal:
      return {convolution.correlates ? filter - 1 : 0, signal};
    default:
      return {0, signal};
  }
}

// The least padded length of a linear convolution.
int64_t LeastLength(const Convolution& convolution, int axis) {
  const int64_t signal = convolution.signal.shape[axis];
  const int64_t filter = convolution.filter_shape[axis];
  const auto [first, count] = KeptRange(convolution, axis);
  // What wraps round must land on outputs that are not kept.
  return std::max({first + count, signal + filter - 1 - first, signal, filter});
}

// In place, a block would overwrite what the next one reads.
bool TakesBlocks(const Convolution& convolution) {
  return convolution.mode != Mode::kCircular &&
         convolution.signal.axes.size() == 1 && !convolution.signal.in_place;
}

absl::Status CheckRank(std::span<const int64_t> list, std::string_view name,
                       size_t rank) {
  if (list.size() == rank) return absl::OkStatus();
  return Invalid("the ", name, " has ", list.size(),
                 " entries, and the signal has ", rank, " axes");
}

// Repeats a signal of length 1 for each filter along an axis that is not
// convolved.
absl::Status Broadcast(Convolution& convolution) {
  Description& signal = convolution.signal;
  for (int axis = 0; axis < std::ssize(signal.shape); ++axis) {
    const int64_t filters = convolution.filter_shape[axis];
    if (IsConvolved(convolution, axis) || signal.shape[axis] != 1 ||
        filters == 1)
      continue;
    if (signal.in_place)
      return Invalid("in place, one signal has no room for the results of the ",
                     filters, " filters along axis ", axis);
    if (signal.strides.input.empty())
      signal.strides.input = PackedStrides(signal.shape);
    MORPHO_RETURN_IF_ERROR(CheckRank(
        signal.strides.input, "list of input strides", signal.shape.size()));
    signal.strides.input[axis] = 0;
    signal.shape[axis] = filters;
    if (convolution.period[axis] == 1) convolution.period[axis] = filters;
  }
  return CheckShape(signal.shape, "broadcast shape");
}

absl::Status CheckLengths(const Convolution& convolution) {
  bool longer = false;
  bool shorter = false;
  for (int axis = 0; axis < std::ssize(convolution.period); ++axis) {
    const int64_t signal = convolution.signal.shape[axis];
    const int64_t filter = convolution.filter_shape[axis];
    const int64_t period = convolution.period[axis];
    if (!IsConvolved(convolution, axis)) {
      if ((filter != 1 && filter != signal) || period != signal) {
        return Invalid("axis ", axis, " is not convolved, so ",
                       period != signal ? "the period must have"
                                        : "the filter must have length 1 or",
                       " the signal's length ", signal);
      }
    } else if (convolution.mode == Mode::kCircular &&
               std::max(signal, filter) > period) {
      return Invalid("along axis ", axis, ", the ",
                     signal > period ? "signal" : "filter",
                     " is longer than the period ", period);
    } else if (std::min(signal, filter) > 1) {
      longer |= signal > filter;
      shorter |= signal < filter;
    }
  }
  if (convolution.mode == Mode::kValid && longer && shorter) {
    return Invalid(
        "for valid outputs, the signal or the filter must be at least as long "
        "as the other along every axis");
  }
  return absl::OkStatus();
}

// Makes `strides`, unless it is empty, those of an array of `shape` with its
// axes in the same order and no gaps.
void Repack(std::span<const int64_t> shape, std::vector<int64_t>& strides) {
  std::vector<int> order(strides.size());
  std::iota(order.rbegin(), order.rend(), 0);
  std::ranges::stable_sort(order, {},
                           [&](int axis) { return std::abs(strides[axis]); });
  int64_t stride = 1;
  for (const int axis : order) {
    if (strides[axis] != 0)
      strides[axis] = std::exchange(stride, stride * shape[axis]);
  }
}

// Makes `transforms.filter` read the filter backward. Its conjugation is left
// to the execution.
void Flip(const Convolution& convolution, ConvolutionTransforms& transforms) {
  Description& filter = transforms.filter;
  filter.firsts.input.resize(filter.shape.size());
  for (const int axis : filter.axes) {
    const int64_t last = convolution.filter_shape[axis] - 1;
    transforms.filter_offset += last * filter.strides.input[axis] *
                                (filter.kind == Kind::kComplex ? 2 : 1);
    filter.strides.input[axis] = last == 0 ? 0 : -filter.strides.input[axis];
    if (convolution.mode == Mode::kCircular) filter.firsts.input[axis] = -last;
  }
}

}  // namespace

absl::StatusOr<Convolution> Complete(Convolution convolution) {
  Description& signal = convolution.signal;
  const size_t rank = signal.shape.size();
  MORPHO_RETURN_IF_ERROR(CheckShape(signal.shape, "shape"));
  MORPHO_ASSIGN_OR_RETURN(signal.axes, TransformedAxes(signal));
  if (convolution.period.empty()) {
    convolution.period = signal.shape;
  } else if (convolution.mode != Mode::kCircular) {
    return Invalid("only a circular convolution has a period");
  }
  MORPHO_RETURN_IF_ERROR(CheckRank(convolution.period, "period", rank));
  MORPHO_RETURN_IF_ERROR(CheckShape(convolution.period, "period"));
  std::vector<int64_t>& filter_shape = convolution.filter_shape;
  if (filter_shape.empty()) {
    filter_shape.assign(rank, 1);
    for (const int axis : signal.axes)
      filter_shape[axis] = convolution.period[axis];
  }
  MORPHO_RETURN_IF_ERROR(CheckRank(filter_shape, "filter shape", rank));
  MORPHO_RETURN_IF_ERROR(CheckShape(filter_shape, "filter shape"));
  if (convolution.filter_strides.empty())
    convolution.filter_strides = PackedStrides(filter_shape);
  MORPHO_RETURN_IF_ERROR(
      CheckRank(convolution.filter_strides, "list of filter strides", rank));
  if (const absl::Status status =
          MakeArray({.shape = filter_shape,
                     .strides = {.input = convolution.filter_strides}},
                    Side::kInput, signal.axes)
              .status();
      !status.ok()) {
    return Invalid("for the filter, ", status.message());
  }
  MORPHO_RETURN_IF_ERROR(Broadcast(convolution));
  MORPHO_RETURN_IF_ERROR(CheckLengths(convolution));
  if (convolution.mode != Mode::kCircular) {
    // A filter of one element only scales its axis, which needs no transform.
    absl::c_sort(signal.axes);
    const int last = signal.axes.back();
    std::erase_if(signal.axes,
                  [&](int axis) { return filter_shape[axis] == 1; });
    if (signal.axes.empty()) signal.axes = {last};
  }
  return convolution;
}

std::vector<int64_t> OutputShape(const Convolution& convolution) {
  std::vector<int64_t> shape(convolution.period.size());
  for (int axis = 0; axis < std::ssize(shape); ++axis)
    shape[axis] = KeptRange(convolution, axis).count;
  return shape;
}

std::vector<int64_t> PaddedLengths(const Convolution& convolution, int axis) {
  if (convolution.mode == Mode::kCircular || !IsConvolved(convolution, axis))
    return {convolution.period[axis]};
  const int64_t least = LeastLength(convolution, axis);
  const int64_t unit = IsNegacyclic(convolution, axis) ? 2 : 1;
  std::vector<int64_t> lengths;
  for (const int64_t bound : kOddBounds) {
    if (bound > kSingleAxisBound && convolution.signal.axes.size() == 1)
      continue;
    const int64_t length =
        unit * CeilingWithOddPartBelow(DivideUp(least, unit), bound);
    if (!absl::c_linear_search(lengths, length)) lengths.push_back(length);
  }
  return lengths;
}

Padding FirstPadding(const Convolution& convolution) {
  Padding padding;
  for (int axis = 0; axis < std::ssize(convolution.period); ++axis)
    padding.lengths.push_back(PaddedLengths(convolution, axis).front());
  return padding;
}

bool Suits(const Convolution& convolution, const Padding& padding) {
  const int64_t hop = padding.hop;
  bool suits = padding.lengths.size() == convolution.period.size() &&
               (hop == 0 || (hop > 0 && TakesBlocks(convolution)));
  for (int axis = 0; suits && axis < std::ssize(padding.lengths); ++axis) {
    const int64_t length = padding.lengths[axis];
    if (convolution.mode == Mode::kCircular ||
        !IsConvolved(convolution, axis)) {
      suits = length == convolution.period[axis];
    } else {
      suits = length > 1 || hop == 0;
      suits &=
          length <= kMaxLength &&
          (length % 2 == 0 || !IsNegacyclic(convolution, axis)) &&
          (hop == 0 ? length >= LeastLength(convolution, axis)
                    : hop < KeptRange(convolution, axis).count &&
                          length >= hop + convolution.filter_shape[axis] - 1);
    }
  }
  return suits;
}

std::vector<Padding> BlockPaddings(const Convolution& convolution) {
  const Description& signal = convolution.signal;
  if (!TakesBlocks(convolution)) return {};
  const int axis = signal.axes.front();
  const int64_t overlap =
      RoundUp(CeilingWithOddPartBelow(convolution.filter_shape[axis] - 1,
                                      kSingleAxisBound),
              kBlockAlignment);
  Padding padding = {.lengths = signal.shape};
  std::vector<Padding> paddings;
  for (auto length = static_cast<int64_t>(
           std::bit_ceil<uint64_t>(std::max(2 * overlap, kLeastBlock)));
       length < signal.shape[axis] && paddings.size() < kBlockLengths;
       length *= 2) {
    padding.lengths[axis] = length;
    padding.hop = length - overlap;
    if (padding.hop < KeptRange(convolution, axis).count)
      paddings.push_back(padding);
  }
  return paddings;
}

Convolution StandInFor(Convolution convolution) {
  Description& signal = convolution.signal;
  for (int axis = 0; axis < std::ssize(signal.shape); ++axis) {
    const int64_t bound = IsConvolved(convolution, axis) ? kSingleAxisBound : 2;
    for (int64_t* length :
         {&signal.shape[axis], &convolution.filter_shape[axis]})
      *length = FloorWithOddPartBelow(*length, bound);
    if (convolution.mode != Mode::kCircular || !IsConvolved(convolution, axis))
      convolution.period[axis] = signal.shape[axis];
  }
  Repack(signal.shape, signal.strides.input);
  Repack(OutputShape(convolution), signal.strides.output);
  Repack(convolution.filter_shape, convolution.filter_strides);
  return convolution;
}

ConvolutionTransforms TransformsOf(const Convolution& convolution,
                                   const Padding& padding) {
  ConvolutionTransforms transforms = {.signal = convolution.signal};
  Description& signal = transforms.signal;
  const bool real = signal.kind != Kind::kComplex;
  signal.stored_shapes.input = std::exchange(signal.shape, padding.lengths);
  signal.stored_shapes.output = OutputShape(convolution);
  signal.firsts.input = signal.firsts.output =
      std::vector<int64_t>(signal.shape.size());
  signal.spectrum_shape = convolution.filter_shape;
  signal.hop = padding.hop;

  std::vector<int64_t> padded_filter = convolution.filter_shape;
  for (const int axis : signal.axes) {
    const int64_t length = padding.lengths[axis];
    const int64_t first = KeptRange(convolution, axis).first;
    signal.firsts.output[axis] =
        padding.hop != 0 ? length - padding.hop : first;
    signal.firsts.input[axis] = signal.firsts.output[axis] - first;
    const bool negacyclic = IsNegacyclic(convolution, axis);
    signal.bases.push_back(negacyclic ? Basis::kNegacyclic : Basis::kFourier);
    signal.spectrum_shape[axis] =
        real && axis == signal.axes.back()
            ? SpectrumLength(length, signal.bases.back())
            : length;
    padded_filter[axis] = length;
    transforms.scale /= static_cast<double>(negacyclic ? length / 2 : length);
  }

  transforms.filter = {.kind = real ? Kind::kRealToComplex : Kind::kComplex,
                       .scalar = Arithmetic(signal.scalar),
                       .shape = padded_filter,
                       .axes = signal.axes,
                       .strides = {.input = convolution.filter_strides},
                       .input_scalar = signal.scalar,
                       .stored_shapes = {.input = convolution.filter_shape},
                       .bases = signal.bases};
  if (convolution.correlates) Flip(convolution, transforms);
  return transforms;
}

}  // namespace morpho::plan
