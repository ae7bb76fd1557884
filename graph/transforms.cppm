// Transforms as nodes of a graph.

module;

#include "absl/status/statusor.h"

export module morpho.graph.transforms;

export import morpho.graph;

export namespace morpho::graph {

// The transform of `x` that the kind, shape, axes, output shape, first indices,
// bases and end weights of `description` state. Its shape and its output's have
// the rank of `x`. Cosines and sines take the parts of a complex `x` in turn.
absl::StatusOr<int> AddTransform(Graph& graph, int x,
                                 const plan::Description& description,
                                 bool backward, double scale);

}  // namespace morpho::graph
