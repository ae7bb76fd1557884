// morpho plan.

module;

#include "absl/status/status.h"

export module morpho.command.plan_verb;

import morpho.plan;

export namespace morpho::command {

// Prints the plan for `target` of the transform that the flags describe.
absl::Status PrintPlan(const plan::Target& target);

}  // namespace morpho::command
