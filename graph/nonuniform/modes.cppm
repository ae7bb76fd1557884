// Between a grid that points are spread on and their modes: a pruned transform,
// and a product that undoes the window.

module;

#include "absl/status/statusor.h"

export module morpho.graph.nonuniform.modes;

export import morpho.graph;

export namespace morpho::graph {

struct Modes {
  Shape counts;
  // Of the exponent.
  int sign = 1;
  // Whether they run 0, 1, ..., -1, and not from the least.
  bool fft_order = false;
};

// What undoes the window at `angles` for each cell, which are doubles of at
// most the magnitude `most`.
absl::StatusOr<int> Correction(Graph& graph, int angles,
                               const Gridding& gridding, double most);

// A real `grid` takes a real transform.
absl::StatusOr<int> ModesOfGrid(Graph& graph, int grid,
                                const Gridding& gridding, const Modes& modes);

// So does one of which only the `real` part is wanted.
absl::StatusOr<int> GridOfModes(Graph& graph, int x, const Gridding& gridding,
                                const Modes& modes, bool real);

}  // namespace morpho::graph
