// Products that are summed over shared axes, in Einstein's notation.

module;

#include <span>
#include <string_view>

#include "absl/status/statusor.h"

export module morpho.graph.contraction;

export import morpho.graph;

export namespace morpho::graph {

// As NumPy's einsum, of `operands` of one type, from left to right. No letter
// may stand twice in one operand.
absl::StatusOr<int> Contract(Graph& graph, std::string_view subscripts,
                             std::span<const int> operands);

// How often that uses each element that it reads or writes, on average. Past a
// few dozen, a library of matrix products is faster.
absl::StatusOr<double> ReuseOf(const Graph& graph, std::string_view subscripts,
                               std::span<const int> operands);

}  // namespace morpho::graph
