// Adds a batch axis to a graph, as the frameworks' vmap needs, and finds those
// that it has, as their sharding does.

module;

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.graph.batching;

export import morpho.graph;

export namespace morpho::graph {

// `graph` with a new first axis of `count` elements on all outputs, which are
// packed, and on each input that has one of `layouts`. The calls share the
// other inputs, and all that is computed from those alone.
absl::StatusOr<Graph> Batched(const Graph& graph, int64_t count,
                              std::span<const std::optional<Layout>> layouts);

// Axes of several arrays that can be cut together into equal runs, none of
// which needs another.
struct Batches {
  // For each axis of each node: the number of its batch, or -1.
  std::vector<std::vector<int>> numbers;
  // For each batch, the most runs. Their count must divide that.
  std::vector<int64_t> extents;
};

Batches BatchesOf(const Graph& graph);

// `graph` for one run of each batch, when those are cut into `parts`. Its
// arguments are packed.
absl::StatusOr<Graph> Shard(const Graph& graph, std::span<const int64_t> parts);

}  // namespace morpho::graph
