module;

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <limits>
#include <numeric>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.plan.problem.canonical;

import morpho.plan.integers;
import morpho.plan.problem.arrays;
import morpho.plan.problem.cover;
import morpho.plan.problem.overlap;

namespace morpho::plan {
namespace {

// A dimension, and the axes that it counts.
struct Counter : Dimension {
  std::vector<int> axes = {};
};

void SortFastestFirst(std::vector<Counter>& dimensions) {
  std::ranges::sort(dimensions, {}, [](const Dimension& dimension) {
    return std::abs(dimension.strides.output);
  });
}

std::vector<Counter> MergeAdjacent(const std::vector<Counter>& loops) {
  std::vector<Counter> merged;
  for (const Counter& loop : loops) {
    Counter* inner = merged.empty() ? nullptr : &merged.back();
    if (inner != nullptr &&
        inner->strides.input * inner->length == loop.strides.input &&
        inner->strides.output * inner->length == loop.strides.output &&
        inner->spectrum_stride * inner->length == loop.spectrum_stride) {
      inner->length *= loop.length;
      inner->axes.push_back(loop.axes.front());
    } else {
      merged.push_back(loop);
    }
  }
  return merged;
}

// The basis of each axis of the shape.
absl::StatusOr<std::vector<Basis>> BasesOf(const Description& description,
                                           std::span<const int> axes) {
  std::vector<Basis> bases(description.shape.size());
  const std::vector<Basis>& given = description.bases;
  if (given.empty()) return bases;
  if (given.size() != 1 && given.size() != axes.size()) {
    return Invalid("there are ", given.size(), " bases for ", axes.size(),
                   " transformed axes");
  }
  for (size_t index = 0; index < axes.size(); ++index) {
    const int axis = axes[index];
    bases[axis] = given[given.size() == 1 ? 0 : index];
    if (bases[axis] == Basis::kDct1 && description.shape[axis] == 1) {
      return Invalid("axis ", axis,
                     " has length 1, and DCT-I needs at least 2");
    }
  }
  return bases;
}

// The axis that the window lies along; -1 if there is no window.
absl::StatusOr<int> WindowAxis(const Description& description,
                               std::span<const int> axes, const Array& input) {
  if (description.window.empty()) return -1;
  MORPHO_ASSIGN_OR_RETURN(const std::vector<int> named,
                          TransformedAxes({&description.window_axis, 1},
                                          std::ssize(description.shape)));
  const int axis = named.front();
  if (std::ranges::count(axes, axis) == 0)
    return Invalid("the window lies along axis ", axis,
                   ", which is not transformed");
  if (std::ssize(description.window) != input.extents[axis]) {
    return Invalid("the window has ", description.window.size(),
                   " weights for the ", input.extents[axis],
                   " elements that are read along axis ", axis);
  }
  // Weights that vanish beside the largest do no harm.
  double largest = 0;
  for (const double weight : description.window) {
    if (!std::isnan(largest) &&
        (std::isnan(weight) || std::abs(weight) > std::abs(largest)))
      largest = weight;
  }
  MORPHO_RETURN_IF_ERROR(
      CheckFactor("the window's weight", largest, description.scalar));
  return axis;
}

absl::Status CheckCombination(const Description& description) {
  if (description.measure != Measure::kNone &&
      IsReal(description.kind, Side::kOutput)) {
    return Invalid(
        "magnitude and power are for a complex result, and this one is real");
  }
  if (description.kind == Kind::kRealToReal &&
      description.callback_sources != CallbackSources()) {
    return Invalid("a cosine or sine transform cannot have callbacks");
  }
  if (description.input_scalar.value_or(description.scalar) !=
          description.scalar &&
      !description.callback_sources.input.empty()) {
    return Invalid("an input of integers cannot have a callback");
  }
  return absl::OkStatus();
}

// Whether the last of `loops` can be a batch. A kernel does not know a batch's
// strides, so it could not coalesce along one that is the input's fastest.
bool CanBeBatch(std::span<const Counter> loops, std::span<const Counter> axes) {
  const Dimension& last = loops.back();
  const auto is_faster_output = [&](const Dimension& other) {
    return std::abs(other.strides.output) < std::abs(last.strides.output);
  };
  const auto is_slower_input = [&](const Dimension& other) {
    return &other == &last ||
           std::abs(other.strides.input) > std::abs(last.strides.input);
  };
  const bool fastest_input = !axes.empty() && last.strides.input != 0 &&
                             std::ranges::all_of(axes, is_slower_input) &&
                             std::ranges::all_of(loops, is_slower_input);
  return last.spectrum_stride == 0 && !fastest_input &&
         std::ranges::all_of(axes, is_faster_output);
}

// Adds `loops` after the transformed `dimensions`, and last the batch.
void AddLoops(std::vector<Counter> loops, int64_t hop,
              std::vector<Counter>& dimensions) {
  SortFastestFirst(loops);
  loops = MergeAdjacent(loops);
  if (hop != 0) {
    const Dimension axis = dimensions.front();
    dimensions.push_back(
        {{DivideUp(axis.ranges.output.count, hop),
          {axis.strides.input * hop, axis.strides.output * hop}}});
  }
  if (loops.empty() || !CanBeBatch(loops, dimensions)) loops.emplace_back();
  dimensions.insert(dimensions.end(), loops.begin(), loops.end());
}

}  // namespace

absl::Status CheckFactor(std::string_view name, double factor, Scalar scalar) {
  using Single = std::numeric_limits<float>;
  const bool single = Arithmetic(scalar) == Scalar::kSingle;
  if (!std::isfinite(factor) || (single && std::abs(factor) > Single::max()))
    return Invalid(name, " ", factor,
                   " is not finite in the computing precision");
  if (single && std::abs(static_cast<float>(factor) - factor) >
                    Single::epsilon() / 2 * std::abs(factor))
    return Invalid(name, " ", factor,
                   " is too small for the computing precision to hold");
  return absl::OkStatus();
}

absl::StatusOr<std::vector<int>> TransformedAxes(std::span<const int> named,
                                                 int rank) {
  std::vector<int> axes;
  for (const int each : named) {
    if (each < -rank || each >= rank) {
      return Invalid("axis ", each, " is out of range for rank ", rank);
    }
    const int axis = (each + rank) % rank;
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

absl::StatusOr<std::vector<int>> TransformedAxes(
    const Description& description) {
  return TransformedAxes(description.axes, std::ssize(description.shape));
}

absl::StatusOr<Problem> MakeProblem(const Description& description,
                                    DimensionAxes* counted) {
  MORPHO_RETURN_IF_ERROR(CheckShape(description.shape, "shape"));
  MORPHO_ASSIGN_OR_RETURN(const std::vector<int> transformed,
                          TransformedAxes(description));
  MORPHO_ASSIGN_OR_RETURN(const std::vector<Basis> bases,
                          BasesOf(description, transformed));
  MORPHO_RETURN_IF_ERROR(CheckCombination(description));
  MORPHO_ASSIGN_OR_RETURN(const Array input,
                          MakeArray(description, Side::kInput, transformed));
  MORPHO_ASSIGN_OR_RETURN(const Array output,
                          MakeArray(description, Side::kOutput, transformed));
  MORPHO_RETURN_IF_ERROR(CheckDistinct(output, Side::kOutput));
  MORPHO_ASSIGN_OR_RETURN(const int windowed,
                          WindowAxis(description, transformed, input));
  const int halved = transformed.back();
  if (description.in_place) {
    MORPHO_RETURN_IF_ERROR(CheckInPlace(description, input, output, halved));
  }

  Problem problem = {
      .kind = description.kind,
      .scalar = description.scalar,
      .planar = description.planar,
      .in_place = description.in_place,
      .input_is_scratch =
          description.in_place || (description.may_destroy_input &&
                                   !FindOverlap(input.extents, input.strides)),
      .callback_sources = description.callback_sources,
      .input_scalar = description.input_scalar.value_or(description.scalar),
      .window = description.window,
      .measure = description.measure,
      .filters = !description.spectrum_shape.empty(),
      .hop = description.hop,
      .work_limit = description.work_limit,
      .real_input = description.real_input};
  const std::vector<int64_t> spectrum_strides =
      PackedStrides(description.spectrum_shape);
  std::vector<Counter> dimensions;
  std::vector<Counter> axes;
  std::vector<Counter> loops;
  for (int axis = 0; axis < std::ssize(description.shape); ++axis) {
    const auto named = absl::c_find(transformed, axis) - transformed.begin();
    const Dimension dimension = {
        .length = description.shape[axis],
        .strides = {input.strides[axis], output.strides[axis]},
        .spectrum_stride =
            problem.filters && description.spectrum_shape[axis] > 1
                ? 2 * spectrum_strides[axis]
                : 0,
        .ranges = {input.ranges[axis], output.ranges[axis]},
        .basis = bases[axis],
        .windowed = axis == windowed,
        .end_weights = named < std::ssize(description.end_weights)
                           ? description.end_weights[named]
                           : PerSide<EndWeights>()};
    const bool trigonometric = IsTrigonometric(dimension.basis);
    if (description.kind != Kind::kComplex && !trigonometric &&
        axis == halved) {
      dimensions.push_back({dimension, {axis}});
    } else if (dimension.length > 1 || trigonometric || dimension.windowed) {
      (std::ranges::count(transformed, axis) > 0 ? axes : loops)
          .push_back({dimension, {axis}});
    }
  }
  SortFastestFirst(axes);
  dimensions.insert(dimensions.end(), axes.begin(), axes.end());
  problem.rank = std::ssize(dimensions);
  AddLoops(std::move(loops), problem.hop, dimensions);
  problem.dimensions.assign(dimensions.begin(), dimensions.end() - 1);
  problem.batch = static_cast<const Dimension&>(dimensions.back());
  if (counted != nullptr)
    std::ranges::transform(dimensions, std::back_inserter(*counted),
                           &Counter::axes);
  MarkGivenStrides(problem);
  return problem;
}

bool IsFused(const Problem& problem) {
  return problem.input_scalar != problem.scalar ||
         problem.measure != Measure::kNone || problem.filters ||
         problem.real_input ||
         std::ranges::any_of(
             problem.dimensions, [](const Dimension& dimension) {
               return dimension.ranges != PerSide<Range>() ||
                      dimension.basis != Basis::kFourier ||
                      dimension.windowed ||
                      dimension.end_weights != PerSide<EndWeights>();
             });
}

bool IsFused(const Description& description) {
  const PerSide<std::vector<int64_t>> none;
  return description.input_scalar || description.stored_shapes != none ||
         description.firsts != none || !description.bases.empty() ||
         !description.window.empty() || description.measure != Measure::kNone ||
         !description.spectrum_shape.empty() || description.real_input ||
         !description.end_weights.empty();
}

}  // namespace morpho::plan
