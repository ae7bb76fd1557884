module;

#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "morpho/fft.h"

module morpho.api.cpp.planning;

import morpho.api.translation;

namespace morpho::api {

absl::StatusOr<Request> RequestOf(const Problem& problem,
                                  const plan::Target& target) {
  MORPHO_ASSIGN_OR_RETURN(plan::Problem canonical, Canonical(problem));
  return RequestOf(problem, std::move(canonical), target);
}

absl::StatusOr<Request> RequestOf(const Problem& problem,
                                  plan::Problem canonical,
                                  const plan::Target& target) {
  MORPHO_ASSIGN_OR_RETURN(const std::vector<Tuning> tunings,
                          TuningsFor(problem));
  Request request = {std::move(canonical), StrategyOf(problem), {}};
  for (auto [name, tuned] : tunings) {
    tuned.problem.work_limit = request.problem.work_limit;
    if (name == target.name && tuned.problem == request.problem &&
        tuned.strategy == request.strategy) {
      request = tuned;
    }
  }
  return request;
}

absl::StatusOr<assign::Schedule> ScheduleFor(const Request& request,
                                             const plan::Target& target) {
  const auto& [problem, strategy, recipe, origin] = request;
  if (!recipe.empty()) {
    if (std::optional<assign::Schedule> tuned =
            assign::Follow(recipe, problem, target, strategy)) {
      return *std::move(tuned);
    }
    // A line that needs more memory than this problem has is not at fault.
    if (problem.work_limit == plan::kNoWorkLimit)
      PassOver(
          request,
          absl::StrCat("'", absl::StrJoin(recipe, " "),
                       "' is none of the planner's candidates; tune it again"));
  }
  return assign::Assign(problem, target, strategy);
}

absl::StatusOr<assign::Schedule> ScheduleFor(const Problem& problem,
                                             const plan::Target& target) {
  MORPHO_ASSIGN_OR_RETURN(const Request request, RequestOf(problem, target));
  return ScheduleFor(request, target);
}

}  // namespace morpho::api
