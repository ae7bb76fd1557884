module;

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <numeric>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "base/status_macros.h"
#include "morpho/bricks.h"
#include "morpho/devices.h"
#include "morpho/fft.h"

module morpho.test.field_trial;

import morpho.api.translation;
import morpho.plan;
import morpho.test.fused_reference;
import morpho.test.trial;

namespace morpho::test {
namespace {

using Extents = std::vector<int64_t>;

constexpr double kGuard = 777;

// `count` boxes that cover `shape`, by cutting one of them at a time along one
// of `axes`.
std::vector<Brick> Cut(const Extents& shape, const std::vector<int>& axes,
                       int count, std::mt19937& random) {
  std::vector<Brick> bricks = {{Extents(shape.size()), shape}};
  while (std::ssize(bricks) < count) {
    Brick& first = bricks[random() % bricks.size()];
    Brick second = first;
    const int axis = axes[random() % axes.size()];
    first.upper[axis] = second.lower[axis] = std::uniform_int_distribution(
        first.lower[axis], first.upper[axis])(random);
    bricks.push_back(second);
  }
  return bricks;
}

Extents ExtentsOf(const Brick& brick) {
  Extents extents(brick.lower.size());
  std::ranges::transform(brick.upper, brick.lower, extents.begin(),
                         std::minus());
  return extents;
}

void DrawStrides(Brick& brick, std::mt19937& random) {
  std::vector<int> order(brick.lower.size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (random() % 3 == 0) std::ranges::shuffle(order, random);
  const bool gaps = random() % 3 == 0;
  brick.strides.resize(order.size());
  int64_t stride = 1;
  for (const int axis : order) {
    brick.strides[axis] = stride +=
        gaps ? static_cast<int64_t>(random() % 2) : 0;
    stride *= std::max<int64_t>(1, ExtentsOf(brick)[axis]);
  }
}

// For each real number of `brick`, its place in the brick and in the whole
// packed array.
std::vector<std::pair<int64_t, int64_t>> PlacesOf(const Brick& brick,
                                                  const Extents& shape,
                                                  bool real) {
  const Extents extents = ExtentsOf(brick);
  const Extents whole = plan::PackedStrides(shape);
  std::vector<std::pair<int64_t, int64_t>> places;
  for (int64_t element = 0; element < plan::Product(extents); ++element) {
    int64_t own = 0;
    int64_t global = 0;
    for (int64_t rest = element, axis = 0; axis < std::ssize(shape);
         rest /= extents[axis++]) {
      own += rest % extents[axis] * brick.strides[axis];
      global += (brick.lower[axis] + rest % extents[axis]) * whole[axis];
    }
    for (int part = 0; part < (real ? 1 : 2); ++part)
      places.emplace_back(real ? own : 2 * own + part, 2 * global + part);
  }
  return places;
}

long double PartOf(const std::vector<Number>& numbers, int64_t place) {
  return place % 2 == 0 ? numbers[place / 2].real() : numbers[place / 2].imag();
}

// Memory of a device, and what it should hold.
template <typename Real>
struct Array {
  int device = 0;
  std::vector<Real> numbers = {};
  std::shared_ptr<void> memory = {};

  void Set(int64_t place, long double value) {
    numbers.resize(std::max<size_t>(numbers.size(), place + 2), kGuard);
    numbers[place] = static_cast<Real>(value);
  }

  std::vector<Real> Download() const {
    std::vector<Real> actual(numbers.size());
    const void* const from = memory.get();
    CopyToHost(actual.data(), from, sizeof(Real) * actual.size(), device)
        .IgnoreError();
    return actual;
  }
};

// `forward`, a product with `spectrum`, and the way back.
Expected Filtered(const plan::Description& forward, double scale,
                  const std::vector<Number>& signal,
                  const std::vector<Number>& spectrum) {
  std::vector<Number> product = Transformed(forward, false, 1, signal).values;
  std::ranges::transform(product, spectrum, product.begin(), std::multiplies());
  plan::Description inverse = forward;
  if (forward.kind != plan::Kind::kComplex)
    inverse.kind = plan::Kind::kComplexToReal;
  std::swap(inverse.stored_shapes.input, inverse.stored_shapes.output);
  std::swap(inverse.firsts.input, inverse.firsts.output);
  const std::vector<int> axes = plan::TransformedAxes(forward).value();
  for (const int axis : axes) scale /= static_cast<double>(forward.shape[axis]);
  return Transformed(inverse, true, scale, product);
}

// Plans and executes, and returns the plan's description.
absl::StatusOr<std::string> Execute(const FieldTrial& trial,
                                    const Distribution& own,
                                    absl::Span<const void* const> inputs,
                                    absl::Span<const void* const> spectra,
                                    absl::Span<void* const> outputs) {
  if (trial.spectrum) {
    MORPHO_ASSIGN_OR_RETURN(
        const FieldConvolution plan,
        FieldConvolution::Create(trial.problem, own, *trial.spectrum));
    MORPHO_RETURN_IF_ERROR(plan.Execute(inputs, spectra, outputs));
    return plan.Describe();
  }
  MORPHO_ASSIGN_OR_RETURN(const FieldPlan plan,
                          FieldPlan::Create(trial.problem, own));
  MORPHO_RETURN_IF_ERROR(plan.Execute(inputs, outputs));
  return plan.Describe();
}

template <typename Real>
absl::Status RunAs(const FieldTrial& trial, const Distribution& own) {
  using plan::Side;
  const Problem& problem = trial.problem;
  MORPHO_ASSIGN_OR_RETURN(const plan::Description description,
                          api::DescriptionOf(problem));
  const auto is_real = [&](Side side) {
    return plan::IsReal(description.kind, side) ||
           (side == Side::kOutput && trial.spectrum == Domain::kReal);
  };
  const auto places = [&](const Brick& brick, Side side) {
    return PlacesOf(brick, ShapeOf(description, side), is_real(side));
  };
  std::mt19937 random(1);
  const auto draw = [&](Side side) {
    const auto uniform = [&]() -> long double {
      return static_cast<Real>(
          std::uniform_real_distribution<float>(-1, 1)(random));
    };
    std::vector<Number> values(plan::Product(ShapeOf(description, side)));
    for (Number& value : values)
      value = {uniform(), is_real(side) ? 0 : uniform()};
    return values;
  };
  const std::vector<Number> values = draw(Side::kInput);
  const std::vector<Number> spectrum =
      trial.spectrum ? draw(Side::kOutput) : std::vector<Number>();
  const Expected expected =
      trial.spectrum
          ? Filtered(description, problem.scale, values, spectrum)
          : Transformed(description, problem.direction == Direction::kInverse,
                        problem.scale, values);

  // The arrays of the input, of the result and of the spectrum.
  const std::vector<Brick>& results = trial.spectrum ? own.input : own.output;
  const Side result_side = trial.spectrum ? Side::kInput : Side::kOutput;
  const size_t first_output = problem.in_place ? 0 : own.input.size();
  const size_t first_spectrum = first_output + results.size();
  std::vector<Array<Real>> arrays(first_spectrum +
                                  (trial.spectrum ? own.output.size() : 0));
  const auto fill = [&](size_t first, const std::vector<Brick>& bricks,
                        Side side, const std::vector<Number>& with) {
    for (const Brick& brick : bricks) {
      Array<Real>& array = arrays[first++];
      array.device = brick.device;
      for (const auto& [place, global] : places(brick, side))
        array.Set(place, with.empty() ? kGuard : PartOf(with, global));
    }
  };
  fill(first_output, results, result_side, {});
  fill(0, own.input, Side::kInput, values);
  if (trial.spectrum) fill(first_spectrum, own.output, Side::kOutput, spectrum);
  std::vector<void*> pointers;
  for (Array<Real>& array : arrays) {
    const size_t bytes = sizeof(Real) * array.numbers.size();
    MORPHO_ASSIGN_OR_RETURN(array.memory, AllocateMemory(bytes, array.device));
    MORPHO_RETURN_IF_ERROR(CopyToDevice(
        array.memory.get(), array.numbers.data(), bytes, array.device));
    pointers.push_back(array.memory.get());
  }
  const std::vector<const void*> read(pointers.begin(), pointers.end());
  MORPHO_ASSIGN_OR_RETURN(
      const std::string steps,
      Execute(trial, own, absl::MakeSpan(read).first(own.input.size()),
              absl::MakeSpan(read).subspan(first_spectrum),
              absl::MakeSpan(pointers).subspan(first_output, results.size())));

  long double wrong = 0;
  for (size_t index = 0; index < arrays.size(); ++index) {
    std::vector<Real> actual = arrays[index].Download();
    const auto settle = [&](const Brick& brick, Side side, bool is_result) {
      for (const auto& [place, global] : places(brick, side)) {
        if (is_result)
          wrong += std::pow(actual[place] - PartOf(expected.values, global), 2);
        actual[place] = arrays[index].numbers[place];
      }
    };
    if (index >= first_output && index < first_spectrum) {
      settle(results[index - first_output], result_side, /*is_result=*/true);
      if (problem.in_place)
        settle(own.input[index], Side::kInput, /*is_result=*/false);
    }
    if (actual != arrays[index].numbers)
      return absl::InternalError(absl::StrCat(
          "a gap or the input changed in array ", index, "\n", steps));
  }
  const auto error = static_cast<double>(
      std::sqrt(wrong / expected.mean_square / expected.values.size()));
  return error < ErrorBound(description) * (trial.spectrum ? 2 : 1)
             ? absl::OkStatus()
             : absl::InternalError(
                   absl::StrCat("the error is ", error, "\n", steps));
}

// Pads or crops some axes of the two sides.
void Trim(Problem& problem, std::mt19937& random) {
  const plan::Description whole = api::DescriptionOf(problem).value();
  for (const plan::Side side : plan::kSides) {
    if (random() % 2 == 0) continue;
    Layout& layout =
        side == plan::Side::kInput ? problem.input : problem.output;
    layout.shape = ShapeOf(whole, side);
    layout.first.resize(layout.shape.size());
    for (const int axis : problem.axes) {
      if (random() % 3 == 0) continue;
      const int64_t length = layout.shape[axis];
      layout.shape[axis] = 1 + static_cast<int64_t>(random() % length);
      if (length == problem.shape[axis] && axis != problem.axes.back())
        layout.first[axis] = -static_cast<int64_t>(random() % length);
    }
  }
}

}  // namespace

FieldTrial RandomFieldTrial(uint32_t seed, int rank_count, int device_count,
                            bool fused) {
  constexpr int64_t kLengths[] = {1, 2, 3, 4, 5, 6, 8, 9, 12, 16, 17, 30, 37};
  std::mt19937 random(seed);
  Problem problem = {
      .shape = {1 + static_cast<int64_t>(random() % 2 * (random() % 9))},
      .precision = std::array{Precision::kF16, Precision::kF32,
                              Precision::kF64}[random() % 3],
      .domain = random() % 3 == 0 ? Domain::kComplex : Domain::kReal,
      .direction =
          random() % 2 == 0 ? Direction::kForward : Direction::kInverse,
      .scale = random() % 2 == 0 ? 1 : -0.25,
      .in_place = random() % 3 == 0};
  for (int axis = 1; axis <= static_cast<int>(1 + seed % 3); ++axis) {
    problem.shape.push_back(kLengths[random() % std::size(kLengths)]);
    problem.axes.push_back(axis);
  }
  std::optional<Domain> spectrum;
  if (fused) {
    if (problem.direction == Direction::kForward && random() % 4 != 0)
      spectrum = random() % 2 == 0 ? Domain::kReal : Domain::kComplex;
    Trim(problem, random);
  }
  const plan::Description description = api::DescriptionOf(problem).value();
  const int count = rank_count * device_count + static_cast<int>(random() % 3);
  FieldTrial trial = {problem, std::vector<Distribution>(rank_count), spectrum};
  const uint32_t shared_seed = random();
  const bool alike = random() % 4 == 0;
  for (const plan::Side side : {plan::Side::kInput, plan::Side::kOutput}) {
    if (alike) random.seed(shared_seed);
    std::vector<int> axes(1 + random() % 3);
    for (int& axis : axes)
      axis = static_cast<int>(random() % problem.shape.size());
    std::vector<Brick> bricks =
        Cut(ShapeOf(description, side), axes, count, random);
    for (int index = 0; index < count; ++index) {
      // In place, the two sides of a brick are on one device.
      const int owner = problem.in_place || alike
                            ? index
                            : static_cast<int>(random() % count);
      DrawStrides(bricks[index], random);
      bricks[index].device = owner / rank_count % device_count;
      Distribution& own = trial.ranks[owner % rank_count];
      (side == plan::Side::kInput ? own.input : own.output)
          .push_back(bricks[index]);
    }
  }
  return trial;
}

absl::Status CheckField(const FieldTrial& trial, int rank,
                        std::shared_ptr<Communicator> communicator) {
  Distribution own = trial.ranks[rank];
  own.communicator = std::move(communicator);
  if (trial.problem.precision == Precision::kF16)
    return RunAs<_Float16>(trial, own);
  return trial.problem.precision == Precision::kF32 ? RunAs<float>(trial, own)
                                                    : RunAs<double>(trial, own);
}

}  // namespace morpho::test
