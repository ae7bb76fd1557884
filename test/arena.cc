module;

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

module morpho.test.arena;

import morpho.runtime.sim.scalars;

namespace morpho::test {
namespace {

using plan::Side;

constexpr int64_t kGuardBytes = 256;
// A NaN in every format, so that reading a guard spoils the result too.
constexpr std::byte kGuard{0xff};

bool StoresReals(const plan::Description& description, Side side) {
  return plan::IsReal(description.kind, side) ||
         (side == Side::kOutput && description.measure != plan::Measure::kNone);
}

// In elements of the side's own type, in row-major order.
std::vector<int64_t> ElementOffsets(const plan::Description& description,
                                    Side side) {
  const std::vector<int64_t> shape = ShapeOf(description, side);
  std::vector<int64_t> strides = description.strides[side];
  if (strides.empty()) {
    std::vector<int64_t> stored = shape;
    if (description.in_place && description.kind != plan::Kind::kRealToReal &&
        plan::IsReal(description.kind, side)) {
      const int rank = static_cast<int>(shape.size());
      int64_t& row =
          stored[((description.axes.empty() ? -1 : description.axes.back()) +
                  rank) %
                 rank];
      row = row / 2 * 2 + 2;
    }
    strides.assign(shape.size(), 1);
    for (size_t axis = shape.size() - 1; axis > 0; --axis) {
      strides[axis - 1] = strides[axis] * stored[axis];
    }
  }
  std::vector<int64_t> offsets = {0};
  for (size_t axis = shape.size(); axis-- > 0;) {
    const size_t inner = offsets.size();
    for (size_t index = inner; index < inner * shape[axis]; ++index) {
      offsets.push_back(offsets[index - inner] + strides[axis]);
    }
  }
  return offsets;
}

}  // namespace

Arena::Arena(const plan::Description& description, int64_t work_bytes,
             bool misaligned)
    : work_bytes_(work_bytes) {
  int64_t first = 0;
  int64_t last = 0;
  for (const Side side : plan::kSides) {
    Array& array = arrays_[static_cast<int>(side)];
    array.planar = description.planar[side];
    array.scalar = side == Side::kInput
                       ? description.input_scalar.value_or(description.scalar)
                       : description.scalar;
    const int scalar_bytes = plan::Bytes(array.scalar);
    const bool single = array.planar || StoresReals(description, side);
    array.offsets = ElementOffsets(description, side);
    for (int64_t& offset : array.offsets) {
      offset *= scalar_bytes * (single ? 1 : 2);
      first = std::min(first, offset);
      last = std::max(last, offset + 2 * scalar_bytes);
    }
  }

  std::array<int64_t, 2> planes = {};
  for (const Side side : plan::kSides) {
    Array& array = arrays_[static_cast<int>(side)];
    const int scalar_bytes = plan::Bytes(array.scalar);
    const int64_t shift = misaligned ? scalar_bytes : 0;
    if (side == Side::kInput || !description.in_place) {
      planes[0] = Reserve(first, last, shift);
      planes[1] = array.planar ? Reserve(first, last, shift) : 0;
    }
    array.planes = planes;
    if (!array.planar && !StoresReals(description, side)) {
      array.planes[1] = planes[0] + scalar_bytes;
    }
  }
  work_ = Reserve(0, work_bytes, 0);

  rights_.resize(bytes_.size());
  Grant(arrays_[0], description.in_place || description.may_destroy_input
                        ? Right::kReadAndWrite
                        : Right::kRead);
  Grant(arrays_[1], Right::kReadAndWrite);
  std::fill_n(rights_.begin() + work_, work_bytes, Right::kReadAndWrite);
}

int64_t Arena::Reserve(int64_t first, int64_t last, int64_t shift) {
  const int64_t origin =
      plan::RoundUp(std::ssize(bytes_) + kGuardBytes - first, kGuardBytes) +
      shift;
  bytes_.resize(origin + last + kGuardBytes, kGuard);
  return origin;
}

void Arena::Grant(const Array& array, Right right) {
  for (const int64_t plane : array.planes) {
    if (plane == 0) continue;
    for (const int64_t offset : array.offsets) {
      std::fill_n(rights_.begin() + plane + offset, plan::Bytes(array.scalar),
                  right);
    }
  }
}

runtime::Arguments Arena::ArgumentsAt(std::byte* base) const {
  const auto& [input, output] = arrays_;
  return {.input = {base + input.planes[0],
                    input.planar ? base + input.planes[1] : nullptr},
          .output = {base + output.planes[0],
                     output.planar ? base + output.planes[1] : nullptr},
          .work = base + work_,
          .work_bytes = work_bytes_};
}

std::vector<Number> Arena::Read(Side side) const {
  const Array& array = arrays_[static_cast<int>(side)];
  std::vector<Number> values;
  values.reserve(array.offsets.size());
  for (const int64_t offset : array.offsets) {
    const auto part = [&](int64_t plane) {
      return plane == 0
                 ? 0
                 : runtime::Decode(array.scalar, &bytes_[plane + offset]);
    };
    values.emplace_back(part(array.planes[0]), part(array.planes[1]));
  }
  return values;
}

void Arena::WriteInput(const std::vector<Number>& values) {
  const Array& array = arrays_[0];
  for (size_t index = 0; index < values.size(); ++index) {
    for (const int part : {0, 1}) {
      if (array.planes[part] == 0) continue;
      runtime::Encode(array.scalar,
                      static_cast<double>(part == 0 ? values[index].real()
                                                    : values[index].imag()),
                      &bytes_[array.planes[part] + array.offsets[index]]);
    }
  }
}

absl::Status Arena::Update(std::vector<std::byte> after) {
  for (size_t byte = 0; byte < bytes_.size(); ++byte) {
    if (after[byte] != bytes_[byte] && rights_[byte] != Right::kReadAndWrite) {
      return absl::InternalError(
          absl::StrCat(rights_[byte] == Right::kRead ? "the input" : "a guard",
                       " was overwritten at byte ", byte, " of the arena"));
    }
  }
  bytes_ = std::move(after);
  return absl::OkStatus();
}

}  // namespace morpho::test
