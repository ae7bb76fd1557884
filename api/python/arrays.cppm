// Arrays as NumPy and its kin describe them.

module;

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"

export module morpho.api.python.arrays;

import morpho.plan;

export namespace morpho::python {

// A type of element.
struct Type {
  plan::Scalar scalar = plan::Scalar::kSingle;
  bool complex = false;

  int bytes() const { return plan::Bytes(scalar) * (complex ? 2 : 1); }
  bool operator==(const Type&) const = default;
};

// The type that NumPy or PyTorch calls `name`; Unimplemented if kernels cannot
// read it.
absl::StatusOr<Type> TypeNamed(std::string_view name);

// The same the other way round.
absl::StatusOr<std::string_view> NameOf(Type type);

// Strides count elements.
struct Array {
  std::vector<int64_t> shape = {};
  std::vector<int64_t> strides = {};
  Type type = {};
  // Whether its elements stand for their conjugates.
  bool conjugated = false;

  bool empty() const { return absl::c_linear_search(shape, 0); }
};

// A packed array; an error past 2^48 elements.
absl::StatusOr<Array> Packed(std::vector<int64_t> shape, Type type);

// The bytes that `array` lies in, from its element zero on.
struct Span {
  int64_t begin = 0;
  int64_t end = 0;
};

Span SpanOf(const Array& array);

// `axes` of an array of `rank`, as indices from 0. One that is out of range
// gives OutOfRange.
absl::StatusOr<std::vector<int>> AxesOf(std::span<const int64_t> axes,
                                        int rank);

}  // namespace morpho::python
