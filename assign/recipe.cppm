// The choices behind a plan, in words that can be stored. A recipe says
// only how to divide the work, so no text can make a plan wrong.

module;

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.assign.recipe;

import morpho.assign;
import morpho.plan;

export namespace morpho::assign {

// The lengths of each pass, how they sweep the data, and the shape of each, as
// in "256/256 by-items 16|16,lines=16,threads=256 16|16,lines=8,threads=128".
std::vector<std::string> RecipeOf(const Plan& plan);

// The part of its first word for `pass`, as in "128x4".
std::string LengthsWord(const PlannedPass& pass);

// The plan that `recipe` names, or why there is none. The cost model has no
// say, so that a later one cannot lose what was stored.
absl::StatusOr<Plan> Follow(std::span<const std::string> recipe,
                            const plan::Problem& problem,
                            const plan::Target& target, Strategy strategy);

}  // namespace morpho::assign
