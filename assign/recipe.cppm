// The choices behind a schedule, in words that can be stored. A recipe only
// picks among the planner's own candidates, so no text can make a plan wrong.

module;

#include <optional>
#include <span>
#include <string>
#include <vector>

export module morpho.assign.recipe;

import morpho.assign.schedule;
import morpho.plan;

export namespace morpho::assign {

// The lengths of each pass, how they sweep the data, and the shape of each, as
// in "256/256 by-items 16|16,lines=16,threads=256 16|16,lines=8,threads=128".
std::vector<std::string> RecipeOf(const Schedule& schedule);

// The one of `schedules` that can be shaped as `recipe` says, if any can.
std::optional<Schedule> Follow(std::span<const std::string> recipe,
                               std::vector<Schedule> schedules,
                               const plan::Target& target);

}  // namespace morpho::assign
