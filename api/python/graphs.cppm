// What tracing a function needs beyond the nodes of a graph.

module;

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.api.python.graphs;

import morpho.api.python.arrays;
import morpho.api.python.operation;
import morpho.api.python.transforms;
import morpho.graph;
import morpho.runtime.device;

export namespace morpho::python {

// These return the number of a node.
absl::StatusOr<int> AddInput(graph::Graph& graph, const Array& array);
absl::StatusOr<int> AddTransform(graph::Graph& graph, int x,
                                 const Transform& transform);
// For the elementwise operation that NumPy or SciPy calls `name`.
absl::StatusOr<int> Apply(graph::Graph& graph, std::string_view name,
                          std::vector<int> operands);

// How each of those lies that is there.
std::vector<std::optional<graph::Layout>> LayoutsOf(
    std::span<const std::optional<Array>> arrays);

// Plans and compiles a graph, whose outputs are packed; and beside it, the
// gradients of the inputs `wanted`, if there are any.
absl::StatusOr<std::shared_ptr<Operation>> Prepare(const graph::Graph& graph,
                                                   std::span<const int> wanted,
                                                   runtime::Device& device);

// That of graph::AdjointOf() the graph of `operation`, which takes what that
// has saved if it `uses_saved`.
absl::StatusOr<std::shared_ptr<Operation>> AdjointOf(
    const Operation& operation, std::span<const std::optional<Array>> gradients,
    std::span<const int> wanted, bool uses_saved);

// The outputs of `graph` from which a gradient passes to `input`.
std::vector<int> Dependents(const graph::Graph& graph, int input);

}  // namespace morpho::python
