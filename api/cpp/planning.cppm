// The entry to all planning: from a caller's problem to its schedule.

module;

#include <optional>
#include <utility>

#include "absl/status/statusor.h"
#include "morpho/convolution.h"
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

// All that the schedules of a convolution depend on, besides their target.
struct ConvolutionRequest {
  plan::Convolution convolution;
  assign::Strategy strategy = assign::Strategy::kBalance;
  // From the tuning file: a padding, and the request for the signal at that.
  std::optional<std::pair<plan::Padding, Request>> tuned = {};

  bool operator==(const ConvolutionRequest&) const = default;
};

// Checks `problem`, but for its layouts, and looks it up in the tuning file.
absl::StatusOr<ConvolutionRequest> RequestOf(const ConvolutionProblem& problem,
                                             const plan::Target& target);

// The two transforms of a convolution.
struct ConvolutionParts {
  plan::Padding padding;
  plan::ConvolutionTransforms transforms;
  Request signal;
  Request filter;
};

// Checks the layouts, and finds the padding unless that is tuned.
absl::StatusOr<ConvolutionParts> PartsOf(const ConvolutionRequest& request,
                                         const plan::Target& target);

// Schedules for `target` with no device: as the recipe says if it can be
// followed, or else as the cost model does.
absl::StatusOr<assign::Schedule> ScheduleFor(const Request& request,
                                             const plan::Target& target);
absl::StatusOr<assign::Schedule> ScheduleFor(const Problem& problem,
                                             const plan::Target& target);

}  // namespace morpho::api
