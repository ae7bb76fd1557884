// Puts trees in their buffers and sweeps, before any kernel is shaped.

module;

#include <cstdint>
#include <optional>
#include <vector>

export module morpho.assign.drafts;

import morpho.assign.kernels;
import morpho.assign.plan;
import morpho.plan;

export namespace morpho::assign {

// A tree in its buffers. The problem of its plan has the limit on work
// memory that it was made within.
struct Draft {
  Plan plan;
  // What the strategy minimises before it looks at the time.
  int64_t memory_cost = 0;
  // As in PlacementsAfter().
  bool padded = false;
  // Empty until it is shaped.
  Shaping shaping = {};
};

// That of `candidate` which `strategy` likes best, with no sweep through the
// cache. Under a limit, leaner ones follow it, though any may be past that.
std::vector<Draft> PlainDrafts(const plan::Problem& problem,
                               const plan::Candidate& candidate,
                               const plan::Target& target, Strategy strategy);

// The drafts of `candidates`, the most promising first.
std::vector<Draft> Drafts(const plan::Problem& problem,
                          const plan::Candidates& candidates,
                          const plan::Target& target, Strategy strategy);

// A shaped draft of `problem` with every choice of `model`, which is shaped and
// of its size class; nothing if one of them does not suit it.
std::optional<Draft> DraftLike(const Draft& model, plan::Problem problem,
                               const plan::Target& target, Strategy strategy);

}  // namespace morpho::assign
