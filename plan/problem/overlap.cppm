// Decides whether the elements of a strided array are all distinct.

module;

#include <array>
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

// The addresses `offset` + i * `strides[0]` + j * `strides[1]`, for i and j
// below `extents`.
struct Lattice {
  int64_t offset = 0;
  std::array<int64_t, 2> extents = {1, 1};
  std::array<int64_t, 2> strides = {};
};

// Two lattices that share an address, the lower index first.
struct Collision {
  int first = 0;
  int second = 0;
  // As in an Overlap.
  bool certain = true;
};

// Nothing if there are none. It is exact too, and quick where the lattices lie
// apart or side by side within one stride. Addresses must fit in 60 bits.
std::optional<Collision> FindCollision(std::span<const Lattice> lattices);

}  // namespace morpho::plan
