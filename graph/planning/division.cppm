// Divides the transforms of a graph into parts that each fit a tile, in the
// order in which most of them meet.

export module morpho.graph.planning.division;

export import morpho.graph.planning.schedule;

export namespace morpho::graph {

// How transforms are divided. A whole one is left to the planner, as is any
// with an axis that fits no tile, or with nothing to be fused with.
enum class Division {
  // Into as many axes as fit a tile, or into single ones.
  kTiles,
  kAxes,
  // As kTiles, but for those that the planner does in fewer passes.
  kFewest,
  kWhole,
};

// The start of a schedule: what the outputs of `graph` need, so divided.
Schedule Divided(const Graph& graph, Division division,
                 const plan::Target& target);

}  // namespace morpho::graph
