// The three types of non-uniform transform, with s the sign:
//
//   1  f[k] = sum over j of c[j] exp(i s k . x[j])     for whole k
//   2  c[j] = sum over k of f[k] exp(i s k . x[j])
//   3  f[k] = sum over j of c[j] exp(i s t[k] . x[j])  for any targets t
//
// The first spreads, transforms the grid and undoes the window; the second is
// its adjoint; and the third spreads, and evaluates the grid by the second.
//
// A. Dutt and V. Rokhlin, "Fast Fourier transforms for nonequispaced data",
// SIAM J. Sci. Comput. 14 (1993), 1368-1393.

module;

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.graph.nonuniform.transforms;

export import morpho.graph;

export namespace morpho::graph {

struct Nufft {
  int type = 1;
  // Slowest first. For type 3 only their count matters.
  Shape modes = {};
  int sign = 1;
  // Whether they run 0, 1, ..., -1, and not from the least.
  bool fft_order = false;
  // Whether what it gives at the points is only the real part.
  bool real = false;
  Type precision = Type::kSingle;
  double tolerance = 1e-6;
  // The least cells for each mode along an axis; 0 leaves it to the model.
  double oversampling = 0;

  int rank() const { return static_cast<int>(modes.size()); }
  bool operator==(const Nufft&) const = default;
};

// An error that says what is wrong with `nufft`, if anything is.
absl::Status Check(const Nufft& nufft);

// The least and the greatest of each of `coordinates`, which are those of the
// points and then of the targets, in one row. It checks their shapes.
absl::StatusOr<int> AddBounds(Graph& graph, const Nufft& nufft,
                              std::span<const int> coordinates);

// One for given numbers of points and targets.
struct GriddedNufft : Nufft {
  Gridding gridding = {};
  // For type 3: what the points are spread on, which has the modes of
  // `gridding`; and for each axis the centres of the points and of the targets,
  // and the spacing of those cells.
  Gridding outer = {};
  std::vector<double> scalars = {};

  // Whether the two have the same graphs.
  bool IsLike(const GriddedNufft& other) const {
    return Nufft::operator==(other) && gridding == other.gridding &&
           outer == other.outer;
  }
};

// Only type 3 has `targets` and `bounds`. It is refused if its grid has more
// than `most_bytes`.
absl::StatusOr<GriddedNufft> Gridded(const Nufft& nufft, int64_t points,
                                     int64_t targets,
                                     std::span<const double> bounds,
                                     int64_t most_bytes);

// The nodes of its coordinates, of its scalars, and of what AddSorting() gives.
struct Points {
  std::vector<int> coordinates = {};
  std::vector<int> scalars = {};
  std::vector<int> sorted = {};
};

// What `points.sorted` should be: all that does not depend on the data.
absl::StatusOr<std::vector<int>> AddSorting(Graph& graph,
                                            const GriddedNufft& nufft,
                                            const Points& points);

// The transform of `data`, or its `adjoint`. Leading axes are a batch.
absl::StatusOr<int> AddNufft(Graph& graph, const GriddedNufft& nufft,
                             const Points& points, int data, bool adjoint);

}  // namespace morpho::graph
