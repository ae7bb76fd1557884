// fft(a) - fft(b) is fft(a - b), which is one transform. Losses on spectra are
// written so, and so come the gradients of an array that has several.

export module morpho.graph.rewriting.linearity;

export import morpho.graph;

export namespace morpho::graph {

// `graph` with one transform for each sum or difference of two equal ones that
// nothing else reads.
Graph Merged(const Graph& graph);

}  // namespace morpho::graph
