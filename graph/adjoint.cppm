// Reverse-mode differentiation. The gradient of a complex number is PyTorch's:
// that of its real part, plus i times that of its imaginary part.

module;

#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.graph.adjoint;

export import morpho.graph;

export namespace morpho::graph {

// The graph that takes the inputs of `graph`, and then the gradients of those
// outputs that have one, which lie as `gradients` says; and that gives the
// packed gradients of the inputs `wanted`. It computes again what it needs of
// `graph`.
absl::StatusOr<Graph> AdjointOf(
    const Graph& graph, std::span<const std::optional<Layout>> gradients,
    std::span<const int> wanted);

// For each node, whether a gradient passes from it to one of `inputs`.
std::vector<bool> Dependents(const Graph& graph, std::span<const int> inputs);

}  // namespace morpho::graph
