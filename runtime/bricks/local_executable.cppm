// What runs one local move of an itinerary: an ordinary plan, or a graph where
// it multiplies by a spectrum.

module;

#include <cstddef>
#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

export module morpho.runtime.bricks.local_executable;

import morpho.plan;
import morpho.plan.bricks;
import morpho.runtime;

export namespace morpho::runtime {

using Planner =
    absl::FunctionRef<absl::StatusOr<std::shared_ptr<const Executable>>(
        Device&, const plan::Problem&)>;

// Its inputs are the planes of a plan's, or the signal and the spectrum. A
// graph has its direction and its scale built in.
absl::StatusOr<std::shared_ptr<const Executable>> ExecutableOf(
    Device& device, const plan::Local& local, Planner plan);

// Whether the two can have one executable, if they are on one device.
bool AreAlike(const plan::Local& one, const plan::Local& other);

}  // namespace morpho::runtime
