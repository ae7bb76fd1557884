// What a thread saves by computing a run of neighbours along one axis: they
// share what is broadcast along it, and most of a sliding window.

module;

#include "absl/functional/function_ref.h"

export module morpho.graph.rewriting.reuse;

export import morpho.graph;

export namespace morpho::graph {

// The longest run.
inline constexpr int kMostRun = 16;

// The loads that the expression of `node` has for each element of a run of
// `count` along `axis`. It reads the nodes that are `read`.
double LoadsInRun(const Graph& graph, int node, int axis, int count,
                  absl::FunctionRef<bool(int)> read);

}  // namespace morpho::graph
