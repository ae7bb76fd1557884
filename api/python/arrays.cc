module;

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.api.python.arrays;

import morpho.base.runs;

namespace morpho::python {
namespace {

using enum plan::Scalar;

constexpr std::pair<std::string_view, Type> kTypes[] = {
    {"float16", {kHalf}},
    {"bfloat16", {kBFloat16}},
    {"float32", {kSingle}},
    {"float64", {kDouble}},
    {"complex32", {kHalf, true}},
    {"complex64", {kSingle, true}},
    {"complex128", {kDouble, true}},
    {"int8", {kInt8}},
    {"int16", {kInt16}},
    {"int32", {kInt32}},
    {"int64", {kInt64}},
    {"uint8", {kUint8}},
    {"uint16", {kUint16}},
    {"uint32", {kUint32}},
    {"uint64", {kUint64}},
    {"bool", {kBool}}};

}  // namespace

absl::StatusOr<Type> TypeNamed(std::string_view name) {
  for (const auto& [each, type] : kTypes) {
    if (each == name) return type;
  }
  return absl::UnimplementedError(
      absl::StrCat("Morpho has no arrays of ", name));
}

absl::StatusOr<std::string_view> NameOf(Type type) {
  for (const auto& [name, each] : kTypes) {
    if (each == type) return name;
  }
  return absl::UnimplementedError(
      "no array holds complex numbers of that precision");
}

absl::StatusOr<Array> Packed(std::vector<int64_t> shape, Type type) {
  double elements = 1;
  for (const int64_t extent : shape)
    elements *= static_cast<double>(std::max<int64_t>(extent, 1));
  if (elements > 0x1p48)
    return Invalid("the result would have over 2^48 elements");
  std::vector<int64_t> strides = plan::PackedStrides(shape);
  return Array{std::move(shape), std::move(strides), type};
}

Span SpanOf(const Array& array) {
  if (array.empty()) return {};
  const Runs runs(array.shape, array.strides, array.type.bytes());
  return {runs.begin(), runs.begin() + runs.bytes()};
}

absl::StatusOr<std::vector<int>> AxesOf(std::span<const int64_t> axes,
                                        int rank) {
  std::vector<int> indices;
  for (const int64_t axis : axes) {
    if (axis < -rank || axis >= rank)
      return absl::OutOfRangeError(absl::StrCat(
          "axis ", axis, " is out of range: the array has ", rank, " axes"));
    indices.push_back(static_cast<int>((axis + rank) % rank));
  }
  return indices.empty() ? indices : plan::TransformedAxes(indices, rank);
}

}  // namespace morpho::python
