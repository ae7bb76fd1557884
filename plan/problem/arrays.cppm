// The two arrays of a description: their defaults, and what makes them valid.
module;

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.plan.problem.arrays;

import morpho.plan.problem;

export namespace morpho::plan {

// One side of a description, with its defaults filled in.
struct Array {
  // Of the elements that are read or written.
  std::vector<int64_t> extents;
  // In real numbers; 0 along an axis with one element.
  std::vector<int64_t> strides;
  std::vector<Range> ranges;
};

// Checks the lengths of `shape`. An error calls it `name`.
absl::Status CheckShape(std::span<const int64_t> shape, std::string_view name);

// The array on `side` of `description`, whose transformed `axes` are valid.
absl::StatusOr<Array> MakeArray(const Description& description, Side side,
                                std::span<const int> axes);

// An error if two elements of `array` could share an address.
absl::Status CheckDistinct(const Array& array, Side side);

// An error unless each line is written where it was read.
absl::Status CheckInPlace(const Description& description, const Array& input,
                          const Array& output, int halved);

}  // namespace morpho::plan
