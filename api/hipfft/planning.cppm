// Making the plans of a handle.

module;

#include <cstddef>

#include "absl/functional/function_ref.h"
#include "hipfft/hipfft.h"

export module morpho.hipfft.planning;

export import morpho.hipfft.request;

export namespace morpho::hipfft {

// Plans what `request` returns. A failure leaves the handle as it was.
hipfftResult MakePlan(hipfftHandle handle, size_t* work_size,
                      absl::FunctionRef<Request()> request);

// The work size that it would give; `handle` may be null.
hipfftResult WorkSize(hipfftHandle handle, size_t* work_size,
                      absl::FunctionRef<Request()> request);

}  // namespace morpho::hipfft
