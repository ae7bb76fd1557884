// Decides which expressions are written to memory, and not computed wherever
// they are needed. There are five reasons:
//
// - An expression is too long for one kernel.
// - It is needed again after later transforms, and reads so much that one more
//   array is cheaper, or can be stored in the place of a transform's result. A
//   solver's state would otherwise be computed from its start at every step.
// - Several transforms read another's result through it.
// - It is costly, and broadcast over a far larger array, as a propagator is; or
//   it is in many frames that overlap.
// - A transform would load its terms many times over, as those of a filter
//   bank, where a pass of its own lets a thread share them among neighbours.
//
// Where its readers can join the pass that makes it, it stays in the workgroup.

export module morpho.graph.rewriting.splitting;

export import morpho.graph;

export namespace morpho::graph {

// `graph`, which is Expanded(), with a kStored node for each of those.
Graph Split(const Graph& graph, const plan::Target& target);

}  // namespace morpho::graph
