// Gathers and scatters by arrays of indices.

module;

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.graph.indexing;

export import morpho.graph;

export namespace morpho::graph {

// Which elements of an array are meant. Along each of `axes` they are at the
// integers of an array of its rank. Along its other axes, it broadcasts with
// those.
struct Indexing {
  std::vector<int> axes;
  std::vector<int> indices;
  // Whether a negative index counts from the end.
  bool wraps = true;
};

// Those elements of `x`. An index that is out of range gives NaN, or 0 among
// integers.
absl::StatusOr<int> Gather(Graph& graph, int x, const Indexing& indexing);

// Those along its last axis, at a row of `indices` that are known to be in
// range.
absl::StatusOr<int> GatherWithin(Graph& graph, int x, int indices);

// `x` with `values`, which broadcast likewise, in the place of those elements,
// or added to them if it `adds`. An index that is out of range is passed over.
absl::StatusOr<int> Scatter(Graph& graph, int x, const Indexing& indexing,
                            int values, bool adds);

// The indexing of `node`, a gather or a scatter.
Indexing IndexingOf(const Node& node);

// The most values that can meet at one element of `scatter`.
int64_t MostTerms(const Graph& graph, const Node& scatter);

}  // namespace morpho::graph
