// Says maxima and scatters in what kernels have: sums, the maxima of unsigned
// integers, and the same two as atomics. On integers neither depends on the
// order of its terms, so results repeat bit for bit.
//
// A maximum is that of keys which rise with the numbers. Where a key has 32
// bits, the index goes below it, and one maximum finds both.
//
// A scatter that adds real numbers finds the largest term of each element, and
// then adds all of them as integers at that one's scale. A scatter that puts
// finds the last position that names each element, and gathers from there.

module;

#include "absl/status/statusor.h"

export module morpho.graph.rewriting.expansion;

export import morpho.graph;

export namespace morpho::graph {

// `graph` with no kScatter, and no kReduce but those two.
absl::StatusOr<Graph> Expanded(const Graph& graph);

// Adds a `maximum` of such a graph as a kAtomic, whose terms any thread may
// have.
absl::StatusOr<int> AddAsAtomic(Graph& graph, const Node& maximum);

}  // namespace morpho::graph
