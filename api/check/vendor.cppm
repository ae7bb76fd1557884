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
// enqueues it on the default stream, from and to the arrays of `arguments`.
absl::StatusOr<std::function<absl::Status()>> PlanWithVendor(
    const Problem& problem, runtime::Device& device,
    const runtime::Arguments& arguments);

}  // namespace morpho::check
