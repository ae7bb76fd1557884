// A transform of several axes skips the lines that it need not compute: those
// that are zeros going in, and those of which nothing is read coming out. That
// is how spectral methods and neural operators are written: they slice a few
// modes from a spectrum, and write them into zeros.
//
// Both are found as boxes, which pass through slices, concatenations and sums:
// what is read from the outputs back, and what may not be zero from the inputs
// on.

export module morpho.graph.rewriting.pruning;

export import morpho.graph;

export namespace morpho::graph {

// `graph` with such transforms cropped to their boxes.
Graph Pruned(const Graph& graph);

}  // namespace morpho::graph
