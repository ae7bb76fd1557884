// Arithmetic on the nodes of a graph.

module;

#include <span>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.graph.elementwise;

export import morpho.graph;

export namespace morpho::graph {

// The shape that `shapes` broadcast to, as operands of `op`.
absl::StatusOr<Shape> Broadcast(Op op, std::span<const Shape> shapes);

// The node for the elementwise `op`. An error names it, and the shapes or the
// type that do not suit it; a wrong type is Unimplemented.
absl::StatusOr<int> Apply(Graph& graph, Op op, std::vector<int> operands);

// `x` as it would be after a store as `scalar`, real or `complex`.
absl::StatusOr<int> Cast(Graph& graph, int x, plan::Scalar scalar,
                         bool complex);

}  // namespace morpho::graph
