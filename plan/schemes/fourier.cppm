// The trees of a Fourier transform: which axes need which scheme, and in what
// order they run.

module;

#include <cstdint>
#include <span>

export module morpho.plan.schemes.fourier;

import morpho.plan.schemes.chain;

export namespace morpho::plan {

// A few trees that transform the axes of `reductions`, fastest first. Only the
// first may be real. For a convolution they are its forward half, with no
// output edges and with the cycles of both halves. `wanted` is as in a Chain.
Candidates FourierTrees(const Problem& problem,
                        std::span<const Reduction> reductions,
                        const Target& target,
                        std::span<const int64_t> wanted = {});

}  // namespace morpho::plan
