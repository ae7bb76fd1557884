// A convolution as nodes of a graph.

module;

#include "absl/status/statusor.h"

export module morpho.graph.convolution;

export import morpho.graph;

export namespace morpho::graph {

// That of `signal` with `filter`, as `convolution` states it but for their
// shapes and types. It is padded, or taken in blocks, as a plan for `target`
// is.
absl::StatusOr<int> AddConvolution(Graph& graph, int signal, int filter,
                                   plan::Convolution convolution,
                                   const plan::Target& target);

}  // namespace morpho::graph
