// The entry to all planning: from a caller's problem to its plan or its
// schedule.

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

// All that the plans of a convolution depend on, besides their target.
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

// Plans for `target` with no device: as the recipe says if it can be
// followed, or else as the cost model does.
absl::StatusOr<assign::Plan> PlanFor(const Request& request,
                                     const plan::Target& target);
absl::StatusOr<assign::Plan> PlanFor(const Problem& problem,
                                     const plan::Target& target);

// The same for all of a convolution, from the two arrays to the result. Either
// may stand for its conjugate.
absl::StatusOr<graph::Schedule> ScheduleFor(const ConvolutionProblem& problem,
                                            const plan::Target& target,
                                            bool conjugates_signal = false,
                                            bool conjugates_filter = false);

// The same for a group.
absl::StatusOr<graph::Schedule> ScheduleFor(plan::Group group,
                                            const plan::Target& target);

// Plans a transform of a graph as its line of the tuning file says, if it has
// one, whatever is computed before and after it.
absl::StatusOr<assign::Plan> PlanWithinGraph(const plan::Problem& problem,
                                             const plan::Target& target,
                                             assign::Strategy strategy);

}  // namespace morpho::api
