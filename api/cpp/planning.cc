module;

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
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

// `request` with the recipe of its last line among `tunings`, if it has one.
Request LookUp(Request request, std::span<const Tuning> tunings,
               const plan::Target& target) {
  // A line says nothing of these.
  plan::Problem bare = request.problem;
  bare.work_limit = plan::kNoWorkLimit;
  bare.window.clear();
  bare.expressions = {};
  for (const Tuning& tuning : tunings) {
    if (!tuning.fused.empty() || tuning.request.problem != bare ||
        tuning.target != target.name ||
        tuning.request.strategy != request.strategy)
      continue;
    request.recipe = tuning.request.recipe;
    request.origin = tuning.request.origin;
  }
  return request;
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
  return LookUp({std::move(canonical), StrategyOf(problem), {}}, *tunings,
                target);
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

absl::StatusOr<assign::Plan> PlanFor(const Request& request,
                                     const plan::Target& target) {
  const auto& [problem, strategy, recipe, origin] = request;
  if (!recipe.empty()) {
    absl::StatusOr<assign::Plan> tuned =
        assign::Follow(recipe, problem, target, strategy);
    if (tuned.ok()) return tuned;
    // A line that needs more memory than this problem has, or that leaves its
    // expressions no room, is not at fault.
    if (problem.work_limit == plan::kNoWorkLimit &&
        problem.expressions == plan::Expressions())
      PassOver(request,
               absl::StrCat(tuned.status().message(), "; tune it again"));
  }
  return assign::Assign(problem, target, strategy);
}

absl::StatusOr<assign::Plan> PlanFor(const Problem& problem,
                                     const plan::Target& target) {
  MORPHO_ASSIGN_OR_RETURN(const Request request, RequestOf(problem, target));
  return PlanFor(request, target);
}

absl::StatusOr<graph::Schedule> ScheduleFor(const ConvolutionProblem& problem,
                                            const plan::Target& target,
                                            bool conjugates_signal,
                                            bool conjugates_filter) {
  MORPHO_ASSIGN_OR_RETURN(const ConvolutionRequest request,
                          RequestOf(problem, target));
  MORPHO_ASSIGN_OR_RETURN(const ConvolutionParts parts,
                          PartsOf(request, target));
  absl::StatusOr<assign::Plan> plans[2];
  MORPHO_RETURN_IF_ERROR(TryParallelFor(2, [&](int64_t which) {
    plans[which] = PlanFor(which == 0 ? parts.signal : parts.filter, target);
    return plans[which].status();
  }));
  return graph::ScheduleOf(
      *std::move(plans[0]), *std::move(plans[1]),
      {parts.transforms.filter_offset, problem.scale * parts.transforms.scale,
       conjugates_signal, conjugates_filter != problem.correlate});
}

absl::StatusOr<graph::Schedule> ScheduleFor(plan::Group group,
                                            const plan::Target& target) {
  assign::GroupPlan planned = assign::AssignGroup(std::move(group), target);
  std::vector<assign::Plan> own_plans;
  for (const int index : planned.unshared) {
    MORPHO_ASSIGN_OR_RETURN(
        const Request request,
        RequestOf(Problem(), planned.group.members[index].problem, target));
    MORPHO_ASSIGN_OR_RETURN(own_plans.emplace_back(), PlanFor(request, target));
  }
  return graph::ScheduleOf(std::move(planned), std::move(own_plans));
}

absl::StatusOr<assign::Plan> PlanWithinGraph(const plan::Problem& problem,
                                             const plan::Target& target,
                                             assign::Strategy strategy) {
  MORPHO_ASSIGN_OR_RETURN(const auto tunings, TuningsFor({}));
  return PlanFor(LookUp({problem, strategy, {}}, *tunings, target), target);
}

}  // namespace morpho::api
