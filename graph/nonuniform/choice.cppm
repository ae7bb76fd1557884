// The choice of a grid, a window, bins and tiles. A finer grid needs a narrower
// window, so it pays where points are dense.

module;

#include <algorithm>
#include <cstdint>

#include "absl/status/statusor.h"

export module morpho.graph.nonuniform.choice;

export import morpho.graph;

export namespace morpho::graph {

// Of a workgroup that spreads. It takes as many points at a time.
inline constexpr int kSpreadThreads = 64;

// The range of a grid's cells for each mode, along an axis.
inline constexpr double kLeastOversampling = 1.25;
inline constexpr double kMostOversampling = 3;

// The fewest points that are worth a helper, which stores a whole tile.
inline int64_t LeastShareOf(const Gridding& gridding) {
  return std::max<int64_t>(4 * kSpreadThreads, gridding.tile_cells());
}

// The fastest for about so many `points` that keeps to `tolerance` in
// `precision`. It does not change within an octave of those. An `oversampling`
// that is not 0 is the least that the grid may have.
absl::StatusOr<Gridding> GriddingFor(const Shape& modes, int64_t points,
                                     Type precision, double tolerance,
                                     double oversampling);

}  // namespace morpho::graph
