// Sums, extremes and variances along any axes. Those are negative from the end,
// and are left with one element if it `keeps` them.

module;

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.graph.reductions;

export import morpho.graph;

export namespace morpho::graph {

// An index has the type kInt64. Only a sum may have no terms, or complex ones.
absl::StatusOr<int> Reduce(Graph& graph, Reduction reduction, int x,
                           std::vector<int> axes, bool keeps);

inline absl::StatusOr<int> Sum(Graph& graph, int x, std::vector<int> axes,
                               bool keeps) {
  return Reduce(graph, Reduction::kSum, x, std::move(axes), keeps);
}

// The same as one of the maxima, in the opposite order. A NaN is the least.
absl::StatusOr<int> ReduceToLeast(Graph& graph, Reduction reduction, int x,
                                  std::vector<int> axes, bool keeps);

// The sum of |x - mean|^2 over the number of terms less `correction`, or its
// `root`.
absl::StatusOr<int> Variance(Graph& graph, int x, std::vector<int> axes,
                             bool keeps, double correction, bool root);

// The row-major index along the rising `axes` of an array of `shape`, with one
// element along its others.
absl::StatusOr<int> Positions(Graph& graph, const Shape& shape,
                              std::span<const int> axes, Type type);

}  // namespace morpho::graph
