// morpho plan.

module;

#include <string_view>
#include <vector>

#include "absl/status/status.h"

export module morpho.command.plan_verb;

import morpho.plan;

export namespace morpho::command {

// The flags that state a job with --array or --group.
std::vector<std::string_view> JobFlags();

// Prints the plan for `target` of the transform that the flags describe.
absl::Status PrintPlan(const plan::Target& target);

}  // namespace morpho::command
