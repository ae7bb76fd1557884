// A transform that is only used through a slice computes only that slice. Its
// later axes then have fewer lines, and what follows takes its elements in
// step.

export module morpho.graph.rewriting.cropping;

export import morpho.graph;

export namespace morpho::graph {

// `graph` with such transforms cropped.
Graph Cropped(const Graph& graph);

}  // namespace morpho::graph
