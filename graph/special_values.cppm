// Where zeros' signs, infinities and NaNs must come out as IEEE arithmetic has
// them. What only feeds transforms through sums and products need not: there
// the sign of a zero is lost, and one part of a complex number that is not
// finite spoils all. So it may leave out its products with a part that is zero,
// which is what makes i x, or a real window, cheap.

module;

#include <vector>

export module morpho.graph.special_values;

export import morpho.graph;

export namespace morpho::graph {

// For each node, whether it must be exact in that way.
std::vector<bool> ExactNodes(const Graph& graph);

}  // namespace morpho::graph
