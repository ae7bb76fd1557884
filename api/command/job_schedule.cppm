// The schedule that a job of the command would run.

module;

#include "absl/status/statusor.h"

export module morpho.command.job_schedule;

import morpho.api.text.array_problems;
import morpho.plan;
import morpho.runtime;

export namespace morpho::command {

// `job`, with the callbacks of its files in its problem.
absl::StatusOr<api::Job> WithCallbacks(api::Job job);

// As the library would plan it for `target`, the tuning file included.
absl::StatusOr<graph::Schedule> ScheduleOf(const api::Job& job,
                                           const plan::Target& target);

}  // namespace morpho::command
