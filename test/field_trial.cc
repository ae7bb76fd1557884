module;

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "base/status_macros.h"
#include "morpho/bricks.h"
#include "morpho/devices.h"
#include "morpho/fft.h"

module morpho.test.field_trial;

import morpho.api.translation;
import morpho.plan;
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

template <typename Real>
absl::Status RunAs(const Problem& problem, const Distribution& own) {
  MORPHO_ASSIGN_OR_RETURN(const FieldPlan plan,
                          FieldPlan::Create(problem, own));
  MORPHO_ASSIGN_OR_RETURN(const plan::Description description,
                          api::DescriptionOf(problem));
  const auto places = [&](const Brick& brick, plan::Side side) {
    return PlacesOf(brick, ShapeOf(description, side),
                    plan::IsReal(description.kind, side));
  };
  std::mt19937 random(1);
  const auto uniform = [&]() -> long double {
    return static_cast<Real>(
        std::uniform_real_distribution<float>(-1, 1)(random));
  };
  std::vector<Number> values(
      plan::Product(ShapeOf(description, plan::Side::kInput)));
  for (Number& value : values)
    value = {uniform(),
             description.kind == plan::Kind::kRealToComplex ? 0 : uniform()};
  const std::vector<Number> expected =
      Reference(description, problem.direction == Direction::kInverse, values);

  const size_t first_output = problem.in_place ? 0 : own.input.size();
  std::vector<Array<Real>> arrays(first_output + own.output.size());
  for (size_t index = 0; index < own.output.size(); ++index) {
    arrays[first_output + index].device = own.output[index].device;
    for (const auto& [place, global] :
         places(own.output[index], plan::Side::kOutput))
      arrays[first_output + index].Set(place, kGuard);
  }
  for (size_t index = 0; index < own.input.size(); ++index) {
    arrays[index].device = own.input[index].device;
    for (const auto& [place, global] :
         places(own.input[index], plan::Side::kInput))
      arrays[index].Set(place, PartOf(values, global));
  }
  std::vector<void*> pointers;
  for (Array<Real>& array : arrays) {
    const size_t bytes = sizeof(Real) * array.numbers.size();
    MORPHO_ASSIGN_OR_RETURN(array.memory, AllocateMemory(bytes, array.device));
    MORPHO_RETURN_IF_ERROR(CopyToDevice(
        array.memory.get(), array.numbers.data(), bytes, array.device));
    pointers.push_back(array.memory.get());
  }
  const std::vector<const void*> inputs(pointers.begin(),
                                        pointers.begin() + own.input.size());
  MORPHO_RETURN_IF_ERROR(
      plan.Execute(inputs, absl::MakeSpan(pointers).subspan(first_output)));

  long double wrong = 0;
  long double all = 0;
  for (const Number& value : expected)
    all += std::norm(value * static_cast<long double>(problem.scale));
  for (size_t index = 0; index < arrays.size(); ++index) {
    std::vector<Real> actual = arrays[index].Download();
    const auto settle = [&](const Brick& brick, plan::Side side) {
      for (const auto& [place, global] : places(brick, side)) {
        if (side == plan::Side::kOutput)
          wrong += std::pow(
              actual[place] - problem.scale * PartOf(expected, global), 2);
        actual[place] = arrays[index].numbers[place];
      }
    };
    if (index >= first_output)
      settle(own.output[index - first_output], plan::Side::kOutput);
    if (problem.in_place) settle(own.input[index], plan::Side::kInput);
    if (actual != arrays[index].numbers)
      return absl::InternalError(
          absl::StrCat("a gap or the input changed in array ", index, "\n",
                       plan.Describe()));
  }
  const auto error = static_cast<double>(std::sqrt(wrong / all));
  return error < ErrorBound(description)
             ? absl::OkStatus()
             : absl::InternalError(
                   absl::StrCat("the error is ", error, "\n", plan.Describe()));
}

}  // namespace

FieldTrial RandomFieldTrial(uint32_t seed, int rank_count, int device_count) {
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
  const plan::Description description = api::DescriptionOf(problem).value();
  const int count = rank_count * device_count + static_cast<int>(random() % 3);
  FieldTrial trial = {problem, std::vector<Distribution>(rank_count)};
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
    return RunAs<_Float16>(trial.problem, own);
  return trial.problem.precision == Precision::kF32
             ? RunAs<float>(trial.problem, own)
             : RunAs<double>(trial.problem, own);
}

}  // namespace morpho::test
