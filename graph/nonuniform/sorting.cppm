// What spreading and interpolation need to know of their points. Those are
// folded in fixed point, and sorted by their bins with a stable radix sort, so
// that each sum has its terms in the same order in every run.

module;

#include <span>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.graph.nonuniform.sorting;

export import morpho.graph;

export namespace morpho::graph {

// The operands from kPositions to kHelpedTiles, for `coordinates` with the
// period 2 pi. One that is not finite is reported.
absl::StatusOr<std::vector<int>> AddSorting(Graph& graph,
                                            const Gridding& gridding,
                                            std::span<const int> coordinates);

}  // namespace morpho::graph
