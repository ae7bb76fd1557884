module;

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tools/status_macros.h"

module morpho.plan.problem;

import morpho.plan.overlap;

namespace morpho::plan {
namespace {

// Far beyond any memory, and it leaves offsets in bytes, padded lengths and
// temporaries room in 64 bits.
constexpr double kMaxElements = 0x1p48;
constexpr size_t kMaxCallbackBytes = 1 << 20;

std::string_view Name(Side side) {
  return side == Side::kInput ? "input" : "output";
}

absl::Status CheckShape(const std::vector<int64_t>& shape) {
  if (shape.empty()) return Invalid("the shape is empty: rank 0 has no axis");
  if (shape.size() > kMaxRank) {
    return Invalid("the shape has ", shape.size(), " axes; the limit is ",
                   kMaxRank);
  }
  double elements = 1;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] < 1 || shape[axis] > kMaxLength) {
      return Invalid("axis ", axis, " has length ", shape[axis],
                     "; lengths go from 1 to 2^40");
    }
    elements *= static_cast<double>(shape[axis]);
    if (elements > kMaxElements) {
      return Invalid("axis ", axis, " takes the array past 2^48 elements");
    }
  }
  return absl::OkStatus();
}

// One side of a description, with its defaults filled in.
struct Array {
  std::vector<int64_t> extents;
  // In real numbers; 0 along an axis with one element.
  std::vector<int64_t> strides;
};

absl::StatusOr<Array> MakeArray(const Description& description, Side side,
                                int halved) {
  const bool input = side == Side::kInput;
  const bool real = IsReal(description.kind, side);
  const bool planar =
      input ? description.input_planar : description.output_planar;
  if (real && planar) {
    return Invalid("the ", Name(side), " is real, so it cannot be planar");
  }
  const std::string& callback = description.callback_sources[input ? 0 : 1];
  if (planar && !callback.empty())
    return Invalid("the ", Name(side),
                   " has a callback, so it cannot be planar");
  if (callback.size() > kMaxCallbackBytes ||
      callback.find('\0') != std::string::npos) {
    return Invalid("the callback of the ", Name(side),
                   " must be text of at most 1 MiB");
  }
  Array array = {description.shape, input ? description.input_strides
                                          : description.output_strides};
  const int rank = std::ssize(array.extents);
  const int64_t half = array.extents[halved] / 2 + 1;
  if (description.kind != Kind::kComplex && !real) array.extents[halved] = half;

  if (array.strides.empty()) {
    std::vector<int64_t> room = array.extents;
    if (real && description.in_place) room[halved] = 2 * half;
    array.strides = PackedStrides(room);
  } else if (std::ssize(array.strides) != rank) {
    return Invalid("the ", Name(side), " has ", array.strides.size(),
                   " strides for ", rank, " axes");
  }

  double span = 0;
  for (int axis = 0; axis < rank; ++axis) {
    int64_t& stride = array.strides[axis];
    if (array.extents[axis] == 1) stride = 0;
    span += std::abs(static_cast<double>(stride)) *
            static_cast<double>(array.extents[axis] - 1);
    if (span > 2 * kMaxElements) {
      return Invalid("the ", Name(side), " stride ", stride, " of axis ", axis,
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
  return Invalid("the ", Name(side), " stride of axis ", overlap->axis,
                 overlap->certain
                     ? " makes elements overlap"
                     : " interleaves too finely to rule out an overlap");
}

// In place, each line must be written where it was read.
absl::Status CheckInPlace(const Description& description, const Array& input,
                          const Array& output, int halved) {
  const bool real = description.kind != Kind::kComplex;
  if (description.input_planar != description.output_planar) {
    return Invalid(real ? "a real transform in place cannot be planar"
                        : "in place, both sides or neither must be planar");
  }
  for (int axis = 0; axis < std::ssize(input.strides); ++axis) {
    const int64_t from = input.strides[axis];
    const int64_t to = output.strides[axis];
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

void SortFastestFirst(std::vector<Dimension>& dimensions) {
  std::ranges::sort(dimensions, {}, [](const Dimension& dimension) {
    return std::abs(dimension.output_stride);
  });
}

std::vector<Dimension> MergeAdjacent(const std::vector<Dimension>& loops) {
  std::vector<Dimension> merged;
  for (const Dimension& loop : loops) {
    Dimension* inner = merged.empty() ? nullptr : &merged.back();
    if (inner != nullptr &&
        inner->input_stride * inner->length == loop.input_stride &&
        inner->output_stride * inner->length == loop.output_stride) {
      inner->length *= loop.length;
    } else {
      merged.push_back(loop);
    }
  }
  return merged;
}

}  // namespace

absl::StatusOr<std::vector<int>> TransformedAxes(
    const Description& description) {
  const int rank = std::ssize(description.shape);
  std::vector<int> axes;
  for (const int named : description.axes) {
    if (named < -rank || named >= rank) {
      return Invalid("axis ", named, " is out of range for rank ", rank);
    }
    const int axis = (named + rank) % rank;
    if (std::ranges::count(axes, axis) > 0) {
      return Invalid("axis ", axis, " is named twice");
    }
    axes.push_back(axis);
  }
  if (axes.empty()) {
    axes.resize(rank);
    std::iota(axes.begin(), axes.end(), 0);
  }
  return axes;
}

absl::StatusOr<Problem> MakeProblem(const Description& description) {
  MORPHO_RETURN_IF_ERROR(CheckShape(description.shape));
  MORPHO_ASSIGN_OR_RETURN(const std::vector<int> transformed,
                          TransformedAxes(description));
  const int halved = transformed.back();
  MORPHO_ASSIGN_OR_RETURN(const Array input,
                          MakeArray(description, Side::kInput, halved));
  MORPHO_ASSIGN_OR_RETURN(const Array output,
                          MakeArray(description, Side::kOutput, halved));
  MORPHO_RETURN_IF_ERROR(CheckDistinct(output, Side::kOutput));
  if (description.in_place) {
    MORPHO_RETURN_IF_ERROR(CheckInPlace(description, input, output, halved));
  }

  std::vector<Dimension> leading;
  std::vector<Dimension> axes;
  std::vector<Dimension> loops;
  for (int axis = 0; axis < std::ssize(description.shape); ++axis) {
    const Dimension dimension = {description.shape[axis], input.strides[axis],
                                 output.strides[axis]};
    if (description.kind != Kind::kComplex && axis == halved) {
      leading.push_back(dimension);
    } else if (dimension.length > 1) {
      (std::ranges::count(transformed, axis) > 0 ? axes : loops)
          .push_back(dimension);
    }
  }
  SortFastestFirst(axes);
  SortFastestFirst(loops);
  loops = MergeAdjacent(loops);
  axes.insert(axes.begin(), leading.begin(), leading.end());

  Dimension batch;
  if (!loops.empty() && std::ranges::all_of(axes, [&](const Dimension& axis) {
        return std::abs(axis.output_stride) <
               std::abs(loops.back().output_stride);
      })) {
    batch = loops.back();
    loops.pop_back();
  }
  const int rank = std::ssize(axes);
  axes.insert(axes.end(), loops.begin(), loops.end());
  return Problem{
      .kind = description.kind,
      .scalar = description.scalar,
      .dimensions = axes,
      .rank = rank,
      .batch = batch,
      .input_planar = description.input_planar,
      .output_planar = description.output_planar,
      .in_place = description.in_place,
      .input_is_scratch =
          description.in_place || (description.may_destroy_input &&
                                   !FindOverlap(input.extents, input.strides)),
      .callback_sources = description.callback_sources};
}

bool IsOpaque(const Problem& problem, Side side) {
  const int own = side == Side::kInput ? 0 : 1;
  return !problem.callback_sources[own].empty() ||
         (problem.in_place && !problem.callback_sources[1 - own].empty());
}

bool IsReal(Kind kind, Side side) {
  return kind ==
         (side == Side::kInput ? Kind::kRealToComplex : Kind::kComplexToReal);
}

int64_t Extent(const Problem& problem, Side side, int index) {
  const int64_t length = problem.dimensions[index].length;
  const bool halved = index == 0 && problem.kind != Kind::kComplex &&
                      !IsReal(problem.kind, side);
  return halved ? length / 2 + 1 : length;
}

int64_t NumberCount(const Problem& problem, Side side) {
  int64_t numbers = problem.batch.length * (IsReal(problem.kind, side) ? 1 : 2);
  for (int index = 0; index < std::ssize(problem.dimensions); ++index)
    numbers *= Extent(problem, side, index);
  return numbers;
}

std::vector<int64_t> PackedStrides(std::span<const int64_t> shape) {
  std::vector<int64_t> strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(),
                      int64_t{1}, std::multiplies());
  return strides;
}

Footprint FootprintOf(const Problem& problem, Side side) {
  const bool input = side == Side::kInput;
  const bool planar = input ? problem.input_planar : problem.output_planar;
  Footprint footprint = {.last = planar || IsReal(problem.kind, side) ? 0 : 1};
  const auto add = [&](const Dimension& dimension, int64_t extent) {
    const int64_t reach =
        (input ? dimension.input_stride : dimension.output_stride) *
        (extent - 1);
    (reach < 0 ? footprint.first : footprint.last) += reach;
  };
  for (int index = 0; index < std::ssize(problem.dimensions); ++index) {
    add(problem.dimensions[index], Extent(problem, side, index));
  }
  add(problem.batch, problem.batch.length);
  return footprint;
}

}  // namespace morpho::plan
