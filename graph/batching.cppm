// A graph for a batch of calls of another, as the frameworks' vmap needs.

module;

#include <cstdint>
#include <optional>
#include <span>

#include "absl/status/statusor.h"

export module morpho.graph.batching;

export import morpho.graph;

export namespace morpho::graph {

// `graph` with a new first axis of `count` elements on all outputs, which are
// packed, and on each input that has one of `layouts`. The calls share the
// other inputs, and all that is computed from those alone.
absl::StatusOr<Graph> Batched(const Graph& graph, int64_t count,
                              std::span<const std::optional<Layout>> layouts);

}  // namespace morpho::graph
