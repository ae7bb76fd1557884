// Device memory that stands in for a caller's array.

module;

#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "morpho/fft.h"

export module morpho.hipfftw.mirror;

import morpho.base.runs;

export namespace morpho::hipfftw {

// One plane of one side of a transform, with the caller's strides.
class Mirror {
 public:
  // `problem` has been planned, has strides, and halves its last axis if any.
  Mirror(const Problem& problem, bool input, int device);

  // Where element zero is. The first call allocates.
  absl::StatusOr<void*> Origin();

  // These copy from and to the array whose element zero is at `host`. They need
  // only its elements to be mapped, and write nothing in its gaps.
  absl::Status Upload(const void* host) const;
  absl::Status Download(void* host) const;

  // A plan that copies all of it from another array of the device, once both
  // pointers are those of element zero.
  absl::StatusOr<Plan> Copier() const;

 private:
  int device_;
  Precision precision_;
  Runs runs_;
  std::shared_ptr<void> memory_;
};

}  // namespace morpho::hipfftw
