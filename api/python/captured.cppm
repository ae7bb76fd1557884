// The plans that captured graphs need, which outlive their place in a cache.

module;

#include <memory>

#include "absl/status/status.h"

export module morpho.api.python.captured;

import morpho.runtime;

export namespace morpho::python {

// If `stream` is being captured, keeps `plan` for as long as its work may be
// replayed.
absl::Status KeepIfCaptured(runtime::Device& device, runtime::Stream stream,
                            std::shared_ptr<const void> plan);

// Lets go of the plans whose work can no longer be. A new capture does so too.
void ReleaseCaptured();

}  // namespace morpho::python
