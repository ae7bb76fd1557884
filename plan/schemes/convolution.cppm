// The scheme for convolutions: a forward tree, the product with a spectrum, and
// the same tree transposed. The passes that meet at the product are one.
module;

export module morpho.plan.schemes.convolution;

import morpho.plan.problem;
import morpho.plan.tree;

export namespace morpho::plan {

// The convolution of `problem` whose forward half is `forward`. Its result is
// conjugated, unless it comes from a half spectrum.
Node RoundTrip(const Problem& problem, Node forward);

}  // namespace morpho::plan
