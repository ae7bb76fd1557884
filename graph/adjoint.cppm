// Reverse-mode differentiation. The gradient of a complex number is PyTorch's:
// that of its real part, plus i times that of its imaginary part.

module;

#include <span>

#include "absl/status/statusor.h"

export module morpho.graph.adjoint;

export import morpho.graph;

export namespace morpho::graph {

// The graph that takes the inputs of `graph`, and then the gradients of its
// outputs, which lie as `gradients` says; and that gives the packed gradients
// of the inputs `wanted`. It computes again what it needs of `graph`.
absl::StatusOr<Graph> AdjointOf(const Graph& graph,
                                std::span<const Layout> gradients,
                                std::span<const int> wanted);

}  // namespace morpho::graph
