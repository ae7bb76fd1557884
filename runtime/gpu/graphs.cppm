// Graph capture on a GPU. Each function is as the Device's method of its name.

module;

#include <memory>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.gpu.graphs;

import morpho.runtime.device;
import morpho.runtime.gpu.caller;

export namespace morpho::runtime {

absl::StatusOr<std::optional<Capture>> CaptureOf(const Caller& caller,
                                                 Stream stream);

absl::StatusOr<std::weak_ptr<void>> LifeOf(const Caller& caller,
                                           const Capture& capture);

// `caller` must outlive the result.
absl::StatusOr<Replay> CaptureGraph(const Caller& caller, Stream stream,
                                    absl::FunctionRef<absl::Status()> enqueue);

}  // namespace morpho::runtime
