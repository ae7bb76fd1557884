module;

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"
#include "morpho/group.h"

module morpho.command.job_parts;

import morpho.api.cpp.planning;
import morpho.api.translation;
import morpho.runtime;

namespace morpho::command {
namespace {

// The library's own limit is lower, and says so.
constexpr int64_t kMaxCallbackBytes = 2 << 20;

using Parts = std::vector<api::Part>;

absl::StatusOr<Parts> ConvolutionParts(ConvolutionProblem problem,
                                       Strategy strategy,
                                       const plan::Target& target) {
  problem.strategy = strategy;
  MORPHO_ASSIGN_OR_RETURN(const api::ConvolutionRequest request,
                          api::RequestOf(problem, target));
  MORPHO_ASSIGN_OR_RETURN(const api::ConvolutionParts both,
                          api::PartsOf(request, target));
  Parts parts = {{"the signal", {}}, {"the filter", {}}};
  MORPHO_ASSIGN_OR_RETURN(parts[0].schedule,
                          api::ScheduleFor(both.signal, target));
  MORPHO_ASSIGN_OR_RETURN(parts[1].schedule,
                          api::ScheduleFor(both.filter, target));
  return parts;
}

absl::StatusOr<Parts> GroupParts(const GroupProblem& problem,
                                 const plan::Target& target) {
  MORPHO_ASSIGN_OR_RETURN(plan::Group group, api::GroupOf(problem));
  const assign::GroupSchedule schedule =
      assign::AssignGroup(std::move(group), target);
  std::vector<assign::Schedule> own_plans;
  for (const int index : schedule.unshared) {
    MORPHO_ASSIGN_OR_RETURN(
        const api::Request request,
        api::RequestOf(Problem(), schedule.group.members[index].problem,
                       target));
    MORPHO_ASSIGN_OR_RETURN(own_plans.emplace_back(),
                            api::ScheduleFor(request, target));
  }
  return api::PartsOf(schedule, std::move(own_plans));
}

}  // namespace

absl::StatusOr<api::Job> WithCallbacks(api::Job job) {
  for (const auto& [path, body] :
       {std::pair(&job.load_callback, &job.problem.load_callback),
        std::pair(&job.store_callback, &job.problem.store_callback)}) {
    if (path->empty()) continue;
    MORPHO_ASSIGN_OR_RETURN(*body, runtime::ReadFile(*path, kMaxCallbackBytes));
  }
  return job;
}

absl::StatusOr<Parts> PartsOf(const api::Job& job, const plan::Target& target) {
  if (job.convolution)
    return ConvolutionParts(*job.convolution, job.problem.strategy, target);
  if (job.members) return GroupParts(*job.members, target);
  MORPHO_ASSIGN_OR_RETURN(const api::Job whole, WithCallbacks(job));
  MORPHO_ASSIGN_OR_RETURN(assign::Schedule schedule,
                          api::ScheduleFor(whole.problem, target));
  return Parts{{"", std::move(schedule)}};
}

}  // namespace morpho::command
