// The trees of a Fourier transform: which axes need which scheme, and in what
// order they run.
module;

#include <vector>

export module morpho.plan.schemes.fourier;

import morpho.plan.problem;
import morpho.plan.schemes.cooley_tukey;
import morpho.plan.target;

export namespace morpho::plan {

// A few trees for `problem`, which is not Kind::kRealToReal, fastest first.
// They have no edges or loops yet. For a convolution they are its forward half,
// with the cycles of both.
std::vector<Candidate> FourierTrees(const Problem& problem,
                                    const Target& target);

// Every one of `first`, whose roots are sequences, followed by every one of
// `second`; the fastest few.
std::vector<Candidate> Then(const std::vector<Candidate>& first,
                            const std::vector<Candidate>& second);

}  // namespace morpho::plan
