// The window that a point is spread with, and its spectrum, as polynomials.
//
// It is the first prolate spheroidal wave function, which has the least energy
// outside a band for its width, and is its own Fourier transform.
//
// A. Osipov, V. Rokhlin and H. Xiao, "Prolate Spheroidal Wave Functions of
// Order Zero", Springer (2013).

module;

#include <vector>

export module morpho.graph.nonuniform.window;

export import morpho.graph;

export namespace morpho::graph {

// From the constant term on. Its variable is in [-1, 1].
using Polynomial = std::vector<double>;

// The weight of each of the first half of the cells that a point reaches, in
// z = 1 - 2 fraction. Those of the others are the same in reverse, at -z.
std::vector<Polynomial> WeightsOf(const Gridding& gridding);

// What undoes the window at an `angle` for each cell, up to `most`: the
// exponential of this, in 2 (angle / most)^2 - 1.
Polynomial CorrectionOf(const Gridding& gridding, double most);

}  // namespace morpho::graph
