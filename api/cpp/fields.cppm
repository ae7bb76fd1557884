// From the public description of a transform in bricks to its executable.

module;

#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "morpho/bricks.h"
#include "morpho/fft.h"

export module morpho.api.cpp.fields;

import morpho.plan.bricks;
import morpho.runtime.bricks.field_executable;

export namespace morpho::api {

// Checks `problem`, and gives its field with this process's bricks. `current`
// is the device of those that name none.
absl::StatusOr<plan::Field> FieldOf(const Problem& problem,
                                    const Distribution& distribution,
                                    int current);

// Plans together with the other processes, if there are any. `open` gives the
// device that a brick's ordinal stands for. With a `spectrum`, it is a
// convolution.
absl::StatusOr<std::unique_ptr<runtime::FieldExecutable>> FieldExecutableFor(
    const Problem& problem, const Distribution& distribution,
    runtime::FieldExecutable::Opener open,
    std::optional<Domain> spectrum = std::nullopt);

}  // namespace morpho::api
