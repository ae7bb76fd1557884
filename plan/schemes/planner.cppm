// From a problem to the plan trees that are worth placing in buffers.

module;

#include <vector>

export module morpho.plan.schemes.planner;

import morpho.plan.problem;
import morpho.plan.schemes.cooley_tukey;
import morpho.plan.target;

export namespace morpho::plan {

// A few complete trees for `problem`, fused and unfused, fastest first.
std::vector<Candidate> Candidates(const Problem& problem, const Target& target);

}  // namespace morpho::plan
