// Divides the transforms of a graph into parts that each fit a tile, in the
// order in which most of them meet.

module;

#include <cstdint>

export module morpho.graph.division;

export import morpho.graph;

export namespace morpho::graph {

// What the outputs of `graph` need, so divided. A part takes several axes while
// they have at most `tile_bytes`. One that fits no tile is plain, and so is
// a whole transform that has nothing to be fused with.
Graph Divided(const Graph& graph, int64_t tile_bytes,
              const plan::Target& target);

}  // namespace morpho::graph
