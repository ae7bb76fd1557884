module;

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"
#include "morpho/group.h"

module morpho.command.job_schedule;

import morpho.api.cpp.planning;
import morpho.api.translation;
import morpho.runtime;

namespace morpho::command {
namespace {

// The library's own limit is lower, and says so.
constexpr int64_t kMaxCallbackBytes = 2 << 20;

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

absl::StatusOr<graph::Schedule> ScheduleOf(const api::Job& job,
                                           const plan::Target& target) {
  if (std::optional<ConvolutionProblem> problem = job.convolution) {
    problem->strategy = job.problem.strategy;
    return api::ScheduleFor(*problem, target);
  }
  if (job.members) {
    MORPHO_ASSIGN_OR_RETURN(plan::Group group, api::GroupOf(*job.members));
    return api::ScheduleFor(std::move(group), target);
  }
  MORPHO_ASSIGN_OR_RETURN(const api::Job whole, WithCallbacks(job));
  MORPHO_ASSIGN_OR_RETURN(assign::Plan plan,
                          api::PlanFor(whole.problem, target));
  return graph::ScheduleOf(std::move(plan));
}

}  // namespace morpho::command
