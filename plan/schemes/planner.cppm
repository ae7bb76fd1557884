// From a problem to the plan trees that are worth placing in buffers.

module;

#include <cstdint>
#include <span>

export module morpho.plan.schemes.planner;

export import morpho.plan.schemes.chain;

export namespace morpho::plan {

// A few trees for `problem`, fused and unfused, fastest first. `wanted`, unless
// it is empty, is the product of the lengths of each pass,
// and rules out most other trees.
Candidates CandidatesFor(const Problem& problem, const Target& target,
                         std::span<const int64_t> wanted = {});

}  // namespace morpho::plan
