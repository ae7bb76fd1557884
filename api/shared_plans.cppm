// The executables of all plans. Equal requests on one device share one.

module;

#include <cstddef>
#include <memory>

#include "absl/status/statusor.h"
#include "morpho/fft.h"

export module morpho.api.shared_plans;

import morpho.api.tuning_file;
import morpho.runtime;

export namespace morpho::api {

// Checks `problem`, and finds or makes its executable on the default device.
absl::StatusOr<std::shared_ptr<const runtime::Executable>> ExecutableFor(
    const Problem& problem);

// The same for a request that is checked already.
absl::StatusOr<std::shared_ptr<const runtime::Executable>> ExecutableFor(
    runtime::Device& device, const Request& request);

// How many are alive.
size_t CountExecutables();

}  // namespace morpho::api
