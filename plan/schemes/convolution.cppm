// Convolution, by its theorem. The matrix F of a transform is symmetric, and
// n F^-1(y) = conj(F(conj(y))), so for a filter with the spectrum H
//
//   n (x * h) = conj(F^T(conj(F(x) H))).
//
// F^T is the passes of F in reverse, each transposed, and so takes the spectrum
// in whatever order F leaves it. The two passes that meet at the product are
// one.
//
// T. G. Stockham, "High-speed convolution and correlation", Proc. AFIPS Spring
// Joint Computer Conference 28 (1966), 229-233.

module;

#include <span>

export module morpho.plan.schemes.convolution;

import morpho.plan.tree;

export namespace morpho::plan {

// The convolution whose axes have `reductions`, and whose `forward` half has
// only their input edges. Its result is conjugated, unless it comes from a half
// spectrum.
Node ConvolutionTree(const Node& forward,
                     std::span<const Reduction> reductions);

}  // namespace morpho::plan
