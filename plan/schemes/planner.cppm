// From a problem to the plan trees that are worth placing in buffers.

export module morpho.plan.schemes.planner;

export import morpho.plan.schemes.chain;

export namespace morpho::plan {

// A few trees for `problem`, fused and unfused, fastest first.
Candidates CandidatesFor(const Problem& problem, const Target& target);

}  // namespace morpho::plan
