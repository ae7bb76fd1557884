module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"

module morpho.test.fused_reference;

namespace morpho::test {
namespace {

using plan::Mode;
using plan::Side;
using Shape = std::vector<int64_t>;

// For each element of `from`, its place in `to`, where `map` gives its index
// along an axis; -1 if one of those is.
std::vector<int64_t> Places(const Shape& from, const Shape& to,
                            absl::FunctionRef<int64_t(int, int64_t)> map) {
  std::vector<int64_t> places = {0};
  for (int axis = 0; axis < std::ssize(from); ++axis) {
    std::vector<int64_t> inner;
    for (const int64_t outer : places) {
      for (int64_t index = 0; index < from[axis]; ++index) {
        const int64_t mapped = map(axis, index);
        inner.push_back(outer < 0 || mapped < 0 ? -1
                                                : outer * to[axis] + mapped);
      }
    }
    places = std::move(inner);
  }
  return places;
}

// The places in `whole` of the elements of `part`, which start at `first` and
// wrap round once.
std::vector<int64_t> PlacesOfPart(const Shape& part, const Shape& whole,
                                  const Shape& first) {
  return Places(part, whole, [&](int axis, int64_t index) -> int64_t {
    return index >= whole[axis]
               ? -1
               : (index + (first.empty() ? 0 : first[axis]) + whole[axis]) %
                     whole[axis];
  });
}

std::vector<Number> Scatter(const std::vector<Number>& values,
                            const std::vector<int64_t>& places,
                            const Shape& shape) {
  std::vector<Number> whole(plan::Product(shape));
  for (size_t index = 0; index < places.size(); ++index) {
    if (places[index] >= 0) whole[places[index]] += values[index];
  }
  return whole;
}

Expected Gather(const std::vector<Number>& whole,
                const std::vector<int64_t>& places) {
  Expected expected;
  for (const int64_t place : places) expected.values.push_back(whole[place]);
  for (const Number& value : whole)
    expected.mean_square += std::norm(value) / whole.size();
  return expected;
}

// The first output of `mode` among those of the full convolution, and how many
// there are.
std::pair<int64_t, int64_t> Kept(Mode mode, bool correlates, int64_t signal,
                                 int64_t filter) {
  const int64_t full = signal + filter - 1;
  if (mode == Mode::kCircular) return {0, signal};
  if (mode == Mode::kCausal) return {correlates ? full - signal : 0, signal};
  const int64_t count = mode == Mode::kFull ? full
                        : mode == Mode::kSame
                            ? signal
                            : full - 2 * (std::min(signal, filter) - 1);
  return {(full - count) / 2, count};
}

}  // namespace

Expected Transformed(const plan::Description& description, bool backward,
                     double scale, const std::vector<Number>& input) {
  const Shape shape = ShapeOf(description, Side::kInput);
  std::vector<Number> values = input;
  if (const std::vector<double>& window = description.window; !window.empty()) {
    const int axis =
        (description.window_axis + std::ssize(shape)) % std::ssize(shape);
    const int64_t inner = plan::Product(std::span(shape).subspan(axis + 1));
    for (int64_t index = 0; index < std::ssize(values); ++index) {
      values[index] *= window[index / inner % shape[axis] % std::ssize(window)];
    }
  }
  const Shape whole = WholeShapeOf(description, Side::kInput);
  values = Reference(
      description, backward,
      Scatter(values, PlacesOfPart(shape, whole, description.firsts.input),
              whole));
  for (Number& value : values) {
    value *= scale;
    if (description.measure == plan::Measure::kMagnitude)
      value = std::abs(value);
    if (description.measure == plan::Measure::kPower) value = std::norm(value);
  }
  return Gather(values, PlacesOfPart(ShapeOf(description, Side::kOutput),
                                     WholeShapeOf(description, Side::kOutput),
                                     description.firsts.output));
}

Expected Convolved(const plan::Convolution& convolution, double scale,
                   const std::vector<Number>& signal,
                   const std::vector<Number>& filter) {
  const Shape& shape = convolution.signal.shape;
  const Shape& filter_shape = convolution.filter_shape;
  const std::vector<int>& axes = convolution.signal.axes;
  const bool circular = convolution.mode == Mode::kCircular;
  plan::Description padded = {.scalar = convolution.signal.scalar,
                              .shape = convolution.period,
                              .axes = axes};
  Shape padded_filter = filter_shape;
  Shape output = shape;
  Shape first(shape.size());
  for (const int axis : axes) {
    if (!circular) padded.shape[axis] += filter_shape[axis] - 1;
    padded_filter[axis] = padded.shape[axis];
    std::tie(first[axis], output[axis]) =
        Kept(convolution.mode, convolution.correlates, shape[axis],
             filter_shape[axis]);
    // A full correlation starts at the most negative lag.
    if (convolution.correlates && !circular)
      first[axis] -= filter_shape[axis] - 1;
  }

  const auto spectrum_of = [&](const std::vector<Number>& values,
                               const Shape& from, const Shape& to) {
    plan::Description description = padded;
    description.shape = to;
    return Reference(description, /*backward=*/false,
                     Scatter(values, PlacesOfPart(from, to, {}), to));
  };
  std::vector<Number> product = spectrum_of(signal, shape, padded.shape);
  const std::vector<Number> factors =
      spectrum_of(filter, filter_shape, padded_filter);
  const std::vector<int64_t> places = Places(
      padded.shape, padded_filter,
      [&](int axis, int64_t index) { return index % padded_filter[axis]; });
  long double factor = scale;
  for (const int axis : axes) factor /= padded.shape[axis];
  for (size_t index = 0; index < product.size(); ++index) {
    product[index] *=
        factor * (convolution.correlates ? std::conj(factors[places[index]])
                                         : factors[places[index]]);
  }
  return Gather(Reference(padded, /*backward=*/true, std::move(product)),
                PlacesOfPart(output, padded.shape, first));
}

std::vector<Number> Flipped(const std::vector<Number>& values,
                            const std::vector<int64_t>& shape,
                            const std::vector<int>& axes) {
  return Scatter(values,
                 Places(shape, shape,
                        [&](int axis, int64_t index) {
                          return absl::c_linear_search(axes, axis)
                                     ? shape[axis] - 1 - index
                                     : index;
                        }),
                 shape);
}

}  // namespace morpho::test
