// The schedules that a job of the command would run.

module;

#include <vector>

#include "absl/status/statusor.h"

export module morpho.command.job_parts;

import morpho.api.text.array_problems;
import morpho.api.text.report;
import morpho.plan;

export namespace morpho::command {

// `job`, with the callbacks of its files in its problem.
absl::StatusOr<api::Job> WithCallbacks(api::Job job);

// As the library would plan it for `target`, the tuning file included.
absl::StatusOr<std::vector<api::Part>> PartsOf(const api::Job& job,
                                               const plan::Target& target);

}  // namespace morpho::command
