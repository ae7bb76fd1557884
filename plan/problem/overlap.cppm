// Decides whether the elements of a strided array are all distinct.

module;

#include <cstdint>
#include <optional>
#include <span>

export module morpho.plan.problem.overlap;

export namespace morpho::plan {

// An axis along which two elements share an address.
struct Overlap {
  int axis = 0;
  // False if the axes interleave so intricately that the search gave up.
  bool certain = true;
};

// Nothing if all elements are distinct. The answer is exact, so axes may
// interleave. The array's span must fit in 62 bits.
std::optional<Overlap> FindOverlap(std::span<const int64_t> extents,
                                   std::span<const int64_t> strides);

}  // namespace morpho::plan
