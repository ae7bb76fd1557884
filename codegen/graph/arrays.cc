module;

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.codegen.graph.arrays;

import morpho.codegen.graph.integers;
import morpho.twiddle;

namespace morpho::codegen {
namespace {

// A kernel's parameters have 4 KiB, of which its tables and arrays need a part.
constexpr size_t kMostNumbers = 128;
constexpr size_t kMostAliases = 32;
// Strides up to this are built in, so that neighbours have constant offsets.
constexpr int64_t kMostBuiltInStride = 2;
// Strides, and nothing else, are known by their values.
constexpr int64_t kStrideKey = -1;
constexpr int64_t kOffsetKey = -2;

// `value` as what is stored for it as `scalar`.
Value Storable(Builder& builder, plan::Scalar scalar, Value value) {
  return plan::IsIntegral(scalar) && IsReal(builder.TypeOf(value))
             ? Saturated(builder, value, scalar)
             : value;
}

}  // namespace

Value Arrays::Number(const Key& key, int64_t value) {
  if (!keys_.contains(key)) {
    if (keys_.size() == kMostNumbers)
      return builder_.Integer(Type::kUint64, value);
    keys_[key] = std::ssize(numbers_.values);
    numbers_.values.push_back(value);
  }
  return builder_.Number(keys_[key]);
}

Index Arrays::Given(const Key& key, int64_t value) {
  if (value == 0) return 0;
  return indexer_.Given(Number(key, std::abs(value)), std::abs(value)) *
         (value < 0 ? -1 : 1);
}

Index Arrays::Take(Index& number, Key key, int64_t extent, bool last) {
  if (extent == 1) return 0;
  if (last) return indexer_.Bounded(number, extent - 1);
  const auto [multiplier, shift] =
      plan::ReciprocalOf(std::min(extent, plan::kMaxNarrowLines));
  const auto next = [&](int64_t value) {
    return Number({key[0], key[1]++}, value);
  };
  const auto [quotient, remainder] = indexer_.Divide(
      number, {next(extent), next(multiplier), next(shift)}, extent);
  number = quotient;
  return remainder;
}

Value Arrays::Scalar(int number) {
  const auto [place, added] =
      numbers_.scalars.try_emplace(number, std::ssize(numbers_.values));
  if (added) numbers_.values.push_back(0);
  const Builder::Scope scope(builder_, plan::Scalar::kDouble, /*exact=*/true);
  return builder_.FromBits(builder_.Number(place->second));
}

std::optional<int> Arrays::Forget() {
  if (spaces_.size() >= kMostAliases) return std::nullopt;
  return ++alias_;
}

Address Arrays::AddressOf(const graph::Place& place, const Coordinates& at,
                          bool writes) {
  const int bytes = place.layout.element_bytes();
  Index offset =
      Given({kOffsetKey, place.offset * bytes}, place.offset * bytes);
  if (const int64_t slot_bytes = schedule_.buffers[place.buffer].slot_bytes;
      slot_bytes > 0 && slot_ != 0)
    offset = offset +
             indexer_.Scale(slot_, Given({kStrideKey, slot_bytes}, slot_bytes));
  for (size_t axis = 0; axis < at.size(); ++axis) {
    const int64_t stride = place.layout.strides[axis];
    const int64_t step = std::abs(stride) * bytes;
    if (at[axis].index == 0) continue;
    const Index factor = std::abs(stride) <= kMostBuiltInStride
                             ? step
                             : Given({kStrideKey, step}, step);
    offset = offset + (factor.is_constant()
                           ? at[axis].index * step
                           : indexer_.Scale(at[axis].index, factor)) *
                          (stride < 0 ? -1 : 1);
  }
  const int16_t space = builder_.SpaceOf(
      {.content = writes ? twiddle::Content::kResult : twiddle::Content::kArray,
       .step = place.buffer,
       .alias = writes ? 0 : alias_});
  spaces_.insert(space);
  Address address = indexer_.AddressOf(space, offset);
  address.streaming =
      absl::c_any_of(pass_.accesses, [&](const graph::Access& access) {
        return access.buffer == place.buffer && access.streams;
      });
  return address;
}

int Arrays::PairedAxis(const graph::Place& place) const {
  const std::vector<int64_t>& strides = place.layout.strides;
  const auto unit = absl::c_find(strides, 1);
  const bool even =
      place.offset % 2 == 0 && absl::c_count_if(strides, [](int64_t stride) {
                                 return stride % 2 != 0;
                               }) == 1;
  return aligned_ && !place.layout.complex && even && unit != strides.end()
             ? static_cast<int>(unit - strides.begin())
             : -1;
}

Complex Arrays::Load(const graph::Place& place, const graph::Shape& shape,
                     const Coordinates& at, Value exists, bool paired) {
  const Type type = TypeFor(place.layout.scalar);
  loaded_ += place.layout.complex ? 2 : 1;
  if (const int axis = paired ? PairedAxis(place) : -1;
      axis >= 0 && shape[axis] % 2 == 0) {
    if (const Index odd = indexer_.Remainder(at[axis].index, 2);
        odd.is_constant()) {
      Coordinates even = at;
      even[axis].index = at[axis].index - odd;
      const auto [first, second] = builder_.Load(
          type, place.layout.scalar, 2, AddressOf(place, even, false), exists);
      return {odd == 0 ? first : second, builder_.Integer(type, 0)};
    }
  }
  return LoadAt(place, AddressOf(place, at, false), exists);
}

Complex Arrays::Reload(const graph::Place& place, const Coordinates& at,
                       Value exists) {
  return LoadAt(place, AddressOf(place, at, true), exists);
}

Complex Arrays::LoadAt(const graph::Place& place, Address address,
                       Value exists) {
  const plan::Scalar scalar = place.layout.scalar;
  const auto load = [&](int width, const Address& address) {
    return builder_.Load(TypeFor(scalar), scalar, width, address, exists);
  };
  if (!place.layout.complex)
    return {load(1, address).first, builder_.Integer(TypeFor(scalar), 0)};
  if (aligned_) {
    const auto [real, imaginary] = load(2, address);
    return {real, imaginary};
  }
  const Value real = load(1, address).first;
  address.constant += plan::Bytes(scalar);
  return {real, load(1, address).first};
}

void Arrays::Store(const graph::Place& place, const Coordinates& at,
                   Value exists, Complex value) {
  const plan::Scalar scalar = place.layout.scalar;
  Address address = AddressOf(place, at, true);
  const Value imaginary = place.layout.complex
                              ? Storable(builder_, scalar, value.imaginary)
                              : kNoValue;
  builder_.Store(scalar, address, exists,
                 Storable(builder_, scalar, value.real),
                 aligned_ ? imaginary : kNoValue);
  address.constant += plan::Bytes(scalar);
  if (!aligned_ && place.layout.complex)
    builder_.Store(scalar, address, exists, imaginary);
}

void Arrays::Update(graph::Place place, const Index& index,
                    graph::Reduction reduction, Value exists, Value term) {
  place.layout.strides = {1};
  builder_.Atomic(
      reduction == graph::Reduction::kSum ? Op::kAtomicAdd : Op::kAtomicMax,
      AddressOf(place, {{index}}, true), exists, term);
}

void Arrays::StoreBoth(const graph::Place& place, const Coordinates& at,
                       const Coordinates& next, Value exists, Complex values) {
  const int axis = PairedAxis(place);
  Coordinates neighbour = at;
  if (axis >= 0) neighbour[axis].index = at[axis].index + 1;
  if (axis < 0 || neighbour != next ||
      indexer_.Remainder(at[axis].index, 2) != 0) {
    const Value zero = builder_.Integer(builder_.TypeOf(values.real), 0);
    Store(place, at, exists, {values.real, zero});
    return Store(place, next, exists, {values.imaginary, zero});
  }
  const plan::Scalar scalar = place.layout.scalar;
  builder_.Store(scalar, AddressOf(place, at, true), exists,
                 Storable(builder_, scalar, values.real),
                 Storable(builder_, scalar, values.imaginary));
}

Complex Arrays::Constant(std::span<const double> numbers, graph::Type type,
                         bool complex, const Index& index, Value exists) {
  const auto [space, added] = constants_.try_emplace(numbers.data());
  if (added)
    space->second =
        builder_.SpaceOf({.content = twiddle::Content::kWindow,
                          .precision = type,
                          .count = std::ssize(numbers),
                          .weights = {numbers.begin(), numbers.end()}});
  const int width = complex ? 2 : 1;
  loaded_ += width;
  const auto [real, imaginary] = builder_.Load(
      TypeFor(type), type, width,
      indexer_.AddressOf(space->second, index * (width * plan::Bytes(type))),
      exists);
  return {real, complex ? imaginary : builder_.Integer(TypeFor(type), 0)};
}

}  // namespace morpho::codegen
