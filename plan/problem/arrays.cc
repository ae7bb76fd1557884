module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.plan.problem.arrays;

import morpho.plan.problem.overlap;

namespace morpho::plan {
namespace {

// Far beyond any memory, and it leaves offsets in bytes, padded lengths and
// temporaries room in 64 bits.
constexpr double kMaxElements = 0x1p48;
constexpr size_t kMaxCallbackBytes = 16 << 20;

absl::Status CheckStorage(const Description& description, Side side, bool real,
                          bool planar) {
  if (real && planar)
    return Invalid("the ", NameOf(side), " is real, so it cannot be planar");
  const std::string& callback = description.callback_sources[side];
  if (planar && !callback.empty())
    return Invalid("the ", NameOf(side),
                   " has a callback, so it cannot be planar");
  if (callback.size() > kMaxCallbackBytes ||
      callback.find('\0') != std::string::npos) {
    return Invalid("the callback of the ", NameOf(side),
                   " must be text of at most 16 MiB");
  }
  return absl::OkStatus();
}

// What an array of `count` elements from index `first` holds of an axis of
// `length`.
absl::StatusOr<Range> RangeOf(Side side, int axis, int64_t length,
                              int64_t first, int64_t count, bool wraps) {
  if (side == Side::kOutput && count > length) {
    return Invalid("the output has ", count, " elements along axis ", axis,
                   ", where the transform has only ", length);
  }
  if (first <= -length || first >= length) {
    return Invalid("the ", NameOf(side), " starts at index ", first,
                   " of axis ", axis, ", which has ", length, " elements");
  }
  Range range = {(first + length) % length, std::min(count, length)};
  if (!wraps && range.first + range.count > length) {
    return Invalid("the ", NameOf(side), " runs past the end of axis ", axis,
                   ", which is not periodic");
  }
  return range == Range{0, length} ? Range() : range;
}

// Fills in the extents and ranges of `array`, of `shape`, in a transform of
// `lengths`.
absl::Status FindRanges(const Description& description, Side side,
                        std::span<const int> axes,
                        std::span<const int64_t> lengths,
                        std::span<const int64_t> shape, Array& array) {
  const std::vector<int64_t>& firsts = description.firsts[side];
  if (!firsts.empty() && firsts.size() != lengths.size()) {
    return Invalid("the ", NameOf(side), " has ", firsts.size(),
                   " first indices for ", lengths.size(), " axes");
  }
  const bool fourier =
      description.bases.empty() || !IsTrigonometric(description.bases.front());
  for (int axis = 0; axis < std::ssize(lengths); ++axis) {
    const int64_t first = firsts.empty() ? 0 : firsts[axis];
    Range range;
    if (std::ranges::count(axes, axis) == 0) {
      if (first != 0 || shape[axis] != lengths[axis]) {
        return Invalid("axis ", axis, " is not transformed, so the ",
                       NameOf(side), " must hold its ", lengths[axis],
                       " elements from index 0");
      }
    } else if (description.hop != 0) {
      range = {first, shape[axis]};
    } else {
      const bool halved = axis == axes.back() &&
                          description.kind != Kind::kComplex &&
                          !IsReal(description.kind, side);
      MORPHO_ASSIGN_OR_RETURN(range, RangeOf(side, axis, lengths[axis], first,
                                             shape[axis], fourier && !halved));
    }
    array.ranges.push_back(range);
    array.extents.push_back(range.count != 0 ? range.count : lengths[axis]);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckShape(std::span<const int64_t> shape, std::string_view name) {
  if (shape.empty())
    return Invalid("the ", name, " is empty: rank 0 has no axis");
  if (shape.size() > kMaxRank) {
    return Invalid("the ", name, " has ", shape.size(), " axes; the limit is ",
                   kMaxRank);
  }
  double elements = 1;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] < 1 || shape[axis] > kMaxLength) {
      return Invalid("in the ", name, ", axis ", axis, " has length ",
                     shape[axis], "; lengths go from 1 to 2^40");
    }
    elements *= static_cast<double>(shape[axis]);
    if (elements > kMaxElements) {
      return Invalid("in the ", name, ", axis ", axis,
                     " takes the array past 2^48 elements");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Array> MakeArray(const Description& description, Side side,
                                std::span<const int> axes) {
  const bool input = side == Side::kInput;
  const bool real =
      IsReal(description.kind, side) ||
      (input ? description.real_input : description.measure != Measure::kNone);
  const bool planar = description.planar[side];
  MORPHO_RETURN_IF_ERROR(CheckStorage(description, side, real, planar));

  const int rank = std::ssize(description.shape);
  const int halved = axes.back();
  const bool halves = description.kind != Kind::kComplex &&
                      description.kind != Kind::kRealToReal;
  const int64_t half = SpectrumLength(
      description.shape[halved],
      description.bases.empty() ? Basis::kFourier : description.bases.back());
  std::vector<int64_t> lengths = description.shape;
  if (halves && !IsReal(description.kind, side)) lengths[halved] = half;

  std::vector<int64_t> shape = description.stored_shapes[side];
  if (shape.empty()) shape = lengths;
  if (std::ssize(shape) != rank) {
    return Invalid("the ", NameOf(side), " shape has ", shape.size(),
                   " lengths for ", rank, " axes");
  }
  MORPHO_RETURN_IF_ERROR(
      CheckShape(shape, input ? "input shape" : "output shape"));
  Array array = {.strides = description.strides[side]};
  MORPHO_RETURN_IF_ERROR(
      FindRanges(description, side, axes, lengths, shape, array));

  if (array.strides.empty()) {
    if (halves && real && description.in_place) shape[halved] = 2 * half;
    array.strides = PackedStrides(shape);
  } else if (std::ssize(array.strides) != rank) {
    return Invalid("the ", NameOf(side), " has ", array.strides.size(),
                   " strides for ", rank, " axes");
  }
  double span = 0;
  for (int axis = 0; axis < rank; ++axis) {
    int64_t& stride = array.strides[axis];
    if (array.extents[axis] == 1) stride = 0;
    span += std::abs(static_cast<double>(stride)) *
            static_cast<double>(array.extents[axis] - 1);
    if (span > 2 * kMaxElements) {
      return Invalid("the ", NameOf(side), " stride ", stride, " of axis ",
                     axis,
                     " overflows: the array spans more than 2^49 elements");
    }
    if (!real && !planar) stride *= 2;
  }
  return array;
}

absl::Status CheckDistinct(const Array& array, Side side) {
  const std::optional<Overlap> overlap =
      FindOverlap(array.extents, array.strides);
  if (!overlap) return absl::OkStatus();
  return Invalid("the ", NameOf(side), " stride of axis ", overlap->axis,
                 overlap->certain
                     ? " makes elements overlap"
                     : " interleaves too finely to rule out an overlap");
}

absl::Status CheckInPlace(const Description& description, const Array& input,
                          const Array& output, int halved) {
  const bool real = description.kind != Kind::kComplex &&
                    description.kind != Kind::kRealToReal;
  if (description.measure != Measure::kNone || description.real_input ||
      description.input_scalar.value_or(description.scalar) !=
          description.scalar) {
    return Invalid("in place, both sides must store the same type of number");
  }
  if (description.planar.input != description.planar.output) {
    return Invalid(real ? "a real transform in place cannot be planar"
                        : "in place, both sides or neither must be planar");
  }
  for (int axis = 0; axis < std::ssize(input.strides); ++axis) {
    const int64_t from = input.strides[axis];
    const int64_t to = output.strides[axis];
    if (real && axis == halved
            ? input.ranges[axis] != Range() || output.ranges[axis] != Range()
            : input.extents[axis] != output.extents[axis]) {
      return Invalid("in place, the two sides must hold the same part of axis ",
                     axis);
    }
    if (real && axis == halved) {
      const bool forward = description.kind == Kind::kRealToComplex;
      if (description.shape[axis] > 1 &&
          (from != (forward ? 1 : 2) || to != (forward ? 2 : 1))) {
        return Invalid("in place, the halved axis ", axis,
                       " needs stride 1 on both sides");
      }
    } else if (from != to) {
      return Invalid("in place, axis ", axis,
                     real ? " needs a real stride of twice the complex one"
                          : " needs the same stride on both sides");
    }
  }
  return description.kind == Kind::kComplexToReal
             ? CheckDistinct(input, Side::kInput)
             : absl::OkStatus();
}

}  // namespace morpho::plan
