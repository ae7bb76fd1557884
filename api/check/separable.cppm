// Arrays that are outer products, x[i, j, ...] = a[i] b[j] ... A transform
// takes one to another factor by factor, so every element of the largest array
// can be checked for the price of a few lines.

module;

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

export module morpho.check.separable;

import morpho.check.reference;
import morpho.plan;

export namespace morpho::check {

struct Separable {
  // One for each axis, slowest first.
  std::vector<Line> factors;
  plan::Scalar scalar = plan::Scalar::kSingle;
  bool complex = true;
  // If so, the imaginary parts follow all the real ones.
  bool planar = false;
  // In elements; empty for a packed array.
  std::vector<int64_t> strides = {};

  // Of the array in memory, with its gaps.
  int64_t bytes() const;

  std::string Stored() const;

  // The relative L2 distance of `stored` from this array; NaN if it has one.
  double ErrorOf(std::string_view stored) const;
};

// A seeded random array of `shape`. Integers are kept small enough for three
// axes.
Separable RandomSeparable(std::span<const int64_t> shape, plan::Scalar scalar,
                          bool complex, uint32_t seed);

}  // namespace morpho::check
