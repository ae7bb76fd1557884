// Programs often filter real arrays by complex transforms, as in
// ifft2(fft2(x) * h).real. Real transforms do that with half the work, as
//
//   X[-k] = conj X[k]                               for X = fft(x), x real;
//   Re ifft(Z) = irfft(Z[k] + conj Z[-k]) / 2       for any Z.
//
// So Z is computed twice on half of the spectrum, at k and at -k, by its own
// formula. Nothing need be known of that, or of h.

module;

#include <optional>

export module morpho.graph.rewriting.symmetry;

export import morpho.graph;

export namespace morpho::graph {

// `graph` with real transforms for such pairs; nothing if it has none.
std::optional<Graph> Halved(const Graph& graph);

}  // namespace morpho::graph
