module;

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"

module morpho.api.cpp.planning;

import morpho.api.translation;

namespace morpho::api {
namespace {

// Strides that are spelt out make no other convolution.
bool Serves(const Tuning& tuning, const plan::Convolution& convolution) {
  return plan::Suits(convolution, tuning.padding) &&
         plan::MakeProblem(
             plan::TransformsOf(convolution, tuning.padding).signal)
                 .value_or(plan::Problem()) == tuning.request.problem;
}

}  // namespace

absl::StatusOr<Request> RequestOf(const Problem& problem,
                                  const plan::Target& target) {
  MORPHO_ASSIGN_OR_RETURN(plan::Problem canonical, Canonical(problem));
  return RequestOf(problem, std::move(canonical), target);
}

absl::StatusOr<Request> RequestOf(const Problem& problem,
                                  plan::Problem canonical,
                                  const plan::Target& target) {
  MORPHO_ASSIGN_OR_RETURN(const auto tunings, TuningsFor(problem));
  Request request = {std::move(canonical), StrategyOf(problem), {}};
  // A line says nothing of these two.
  const int64_t limit =
      std::exchange(request.problem.work_limit, plan::kNoWorkLimit);
  std::vector<double> window = std::exchange(request.problem.window, {});
  for (const Tuning& tuning : *tunings) {
    if (tuning.request.problem == request.problem &&
        tuning.target == target.name &&
        tuning.request.strategy == request.strategy)
      request = tuning.request;
  }
  request.problem.work_limit = limit;
  request.problem.window = std::move(window);
  return request;
}

absl::StatusOr<ConvolutionRequest> RequestOf(const ConvolutionProblem& problem,
                                             const plan::Target& target) {
  MORPHO_ASSIGN_OR_RETURN(plan::Convolution convolution,
                          ConvolutionOf(problem));
  MORPHO_ASSIGN_OR_RETURN(const auto tunings, TuningsFor({}));
  ConvolutionRequest request = {std::move(convolution),
                                StrategyOf({.strategy = problem.strategy})};
  for (const Tuning& tuning : *tunings) {
    if (tuning.convolution && tuning.target == target.name &&
        tuning.request.strategy == request.strategy &&
        Serves(tuning, request.convolution))
      request.tuned = {tuning.padding, tuning.request};
  }
  return request;
}

absl::StatusOr<ConvolutionParts> PartsOf(const ConvolutionRequest& request,
                                         const plan::Target& target) {
  const auto& [convolution, strategy, tuned] = request;
  ConvolutionParts parts;
  MORPHO_ASSIGN_OR_RETURN(
      parts.padding, tuned
                         ? tuned->first
                         : assign::BestPadding(convolution, target, strategy));
  parts.transforms = plan::TransformsOf(convolution, parts.padding);
  parts.signal = tuned ? tuned->second : Request{{}, strategy, {}};
  parts.filter.strategy = strategy;
  MORPHO_ASSIGN_OR_RETURN(parts.signal.problem,
                          plan::MakeProblem(parts.transforms.signal));
  MORPHO_ASSIGN_OR_RETURN(parts.filter.problem,
                          plan::MakeProblem(parts.transforms.filter));
  return parts;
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
