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

// The graph that takes the inputs of `graph`, then the gradients of those
// outputs that have one, which lie as `gradients` says, and then the packed
// nodes `saved`; and that gives the packed gradients of the inputs `wanted`. It
// computes again what else it needs of `graph`, whose nodes have the same
// numbers in it.
absl::StatusOr<Graph> AdjointOf(
    const Graph& graph, std::span<const std::optional<Layout>> gradients,
    std::span<const int> wanted, std::span<const int> saved = {});

// `graph` with the nodes `saved` as its last outputs, however many they are.
Graph Saving(Graph graph, std::span<const int> saved);

// Packed gradients, for the outputs from which one passes to the inputs
// `wanted`.
std::vector<std::optional<Layout>> PackedGradients(const Graph& graph,
                                                   std::span<const int> wanted);

// For each node, whether a gradient passes from it to one of `inputs`.
std::vector<bool> Dependents(const Graph& graph, std::span<const int> inputs);

}  // namespace morpho::graph
