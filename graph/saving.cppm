// What a graph should save for its gradient. Computing everything again holds
// no memory in between, and is often quicker, as within one pass. But what the
// graph has written to memory anyway need only be kept.

module;

#include <span>
#include <vector>

export module morpho.graph.saving;

export import morpho.graph;

export namespace morpho::graph {

// The transforms and reductions of `graph` that the gradients of the inputs
// `wanted` read, if saving them is clearly faster on `target`; otherwise none.
std::vector<int> NodesToSave(const Graph& graph, std::span<const int> wanted,
                             const plan::Target& target);

}  // namespace morpho::graph
