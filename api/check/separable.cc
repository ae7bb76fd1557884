module;

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

module morpho.check.separable;

import morpho.base.parallel;
import morpho.runtime.sim.scalars;

namespace morpho::check {
namespace {

std::vector<int64_t> ShapeOf(const Separable& array) {
  std::vector<int64_t> shape(array.factors.size());
  std::ranges::transform(array.factors, shape.begin(), std::ranges::ssize);
  return shape;
}

std::vector<int64_t> StridesOf(const Separable& array) {
  return array.strides.empty() ? plan::PackedStrides(ShapeOf(array))
                               : array.strides;
}

int64_t RowCount(const Separable& array) {
  return plan::Product(ShapeOf(array)) / std::ssize(array.factors.back());
}

// Calls `visit` with the row, the byte offset and the value of each real
// number. Rows run on all cores.
template <typename Visit>
void ForEachNumber(const Separable& array, Visit visit) {
  const std::vector<int64_t> strides = StridesOf(array);
  const int number_bytes = plan::Bytes(array.scalar);
  const int element_bytes =
      number_bytes * (array.complex && !array.planar ? 2 : 1);
  const int64_t imaginary = array.planar ? array.bytes() / 2 : number_bytes;
  ParallelFor(RowCount(array), [&](int64_t row) {
    Number weight = 1;
    int64_t offset = 0;
    for (int64_t axis = std::ssize(strides) - 2, rest = row; axis >= 0;
         --axis) {
      const Line& factor = array.factors[axis];
      weight *= factor[rest % std::ssize(factor)];
      offset += rest % std::ssize(factor) * strides[axis];
      rest /= std::ssize(factor);
    }
    for (const Number& number : array.factors.back()) {
      const Number value = weight * number;
      visit(row, offset * element_bytes, value.real());
      if (array.complex)
        visit(row, offset * element_bytes + imaginary, value.imag());
      offset += strides.back();
    }
  });
}

}  // namespace

int64_t Separable::bytes() const {
  const std::vector<int64_t> steps = StridesOf(*this);
  int64_t elements = 1;
  for (size_t axis = 0; axis < steps.size(); ++axis)
    elements += (std::ssize(factors[axis]) - 1) * steps[axis];
  return elements * plan::Bytes(scalar) * (complex ? 2 : 1);
}

std::string Separable::Stored() const {
  std::string stored(bytes(), '\0');
  auto* const start = reinterpret_cast<std::byte*>(stored.data());
  ForEachNumber(*this, [&](int64_t, int64_t at, long double value) {
    runtime::Encode(scalar, static_cast<double>(value), start + at);
  });
  return stored;
}

double Separable::ErrorOf(std::string_view stored) const {
  // Each row has a cache line to itself.
  struct alignas(64) Squares {
    long double wrong = 0;
    long double whole = 0;
  };
  std::vector<Squares> rows(RowCount(*this));
  const auto* const start = reinterpret_cast<const std::byte*>(stored.data());
  ForEachNumber(*this, [&](int64_t row, int64_t at, long double value) {
    const long double difference = runtime::Decode(scalar, start + at) - value;
    rows[row].wrong += difference * difference;
    rows[row].whole += value * value;
  });
  Squares all;
  for (const Squares& row : rows)
    all = {all.wrong + row.wrong, all.whole + row.whole};
  return static_cast<double>(std::sqrt(all.wrong / all.whole));
}

Separable RandomSeparable(std::span<const int64_t> shape, plan::Scalar scalar,
                          bool complex, uint32_t seed) {
  const bool integers =
      scalar == plan::Scalar::kInt8 || scalar == plan::Scalar::kInt16;
  std::mt19937 random(seed);
  // No factor is near 0, where it would hide what it multiplies.
  const auto draw = [&] {
    const long double size =
        integers ? 1 + random() % 5
                 : std::uniform_real_distribution(0.25, 1.0)(random);
    return random() % 2 == 0 ? size : -size;
  };
  Separable array = {.scalar = scalar, .complex = complex};
  for (const int64_t length : shape) {
    for (Number& number : array.factors.emplace_back(length))
      number = {draw(), complex ? draw() : 0};
  }
  return array;
}

}  // namespace morpho::check
