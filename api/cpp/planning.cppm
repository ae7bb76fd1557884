// The entry to all planning: from a caller's problem to its schedule.

module;

#include "absl/status/statusor.h"
#include "morpho/fft.h"

export module morpho.api.cpp.planning;

export import morpho.api.text.tuning_file;
import morpho.plan;
import morpho.runtime;

export namespace morpho::api {

// Checks `problem`, and looks it up in its tuning file.
absl::StatusOr<Request> RequestOf(const Problem& problem,
                                  const plan::Target& target);

// The same for `canonical`, a part of `problem`, with its strategy and tuning
// file.
absl::StatusOr<Request> RequestOf(const Problem& problem,
                                  plan::Problem canonical,
                                  const plan::Target& target);

// Schedules for `target` with no device: as the recipe says if it can be
// followed, or else as the cost model does.
absl::StatusOr<assign::Schedule> ScheduleFor(const Request& request,
                                             const plan::Target& target);
absl::StatusOr<assign::Schedule> ScheduleFor(const Problem& problem,
                                             const plan::Target& target);

}  // namespace morpho::api
