// The GPU vendor's own FFT library, loaded at run time: rocFFT or cuFFT.

module;

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "morpho/fft.h"

export module morpho.check.vendor;

import morpho.runtime;

export namespace morpho::check {

// "rocFFT" or "cuFFT".
std::string VendorName(const runtime::Device& device);

// Plans `problem`, as a case file gives it, with a work buffer. The result
// enqueues it, from and to the arrays of `arguments`. Both libraries have one
// batch, which is given the longest axis that is not transformed; any others
// take a call for each of their elements.
absl::StatusOr<runtime::Replay> PlanWithVendor(
    const Problem& problem, runtime::Device& device,
    const runtime::Arguments& arguments);

}  // namespace morpho::check
