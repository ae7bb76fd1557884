// Device memory that stands in for a caller's array.

module;

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "morpho/fft.h"

export module morpho.hipfftw.mirror;

export namespace morpho::hipfftw {

// One plane of one side of a transform, with the caller's strides.
class Mirror {
 public:
  // `problem` has been planned, has strides, and halves its last axis if any.
  Mirror(const Problem& problem, bool input, int device);

  // Where element zero is. The first call allocates.
  absl::StatusOr<void*> Origin();

  // These copy from and to the array whose element zero is at `host`. The
  // second leaves its gaps alone, which another thread may be using.
  absl::Status Upload(const void* host) const;
  absl::Status Download(void* host) const;

  // A plan that copies all of it from another array of the device, once both
  // pointers are those of element zero.
  absl::StatusOr<Plan> Copier() const;

 private:
  struct Axis {
    int64_t extent;
    int64_t stride_bytes;
  };

  void Scatter(size_t axis, const std::byte* from, std::byte* to) const;

  int device_;
  Precision precision_;
  // The widest stride is first. Within the last lie `run_bytes_` with no gap.
  std::vector<Axis> axes_;
  int64_t run_bytes_ = 0;
  // The bytes that the elements span around element zero.
  int64_t begin_ = 0;
  int64_t end_ = 0;
  std::shared_ptr<void> memory_;
};

}  // namespace morpho::hipfftw
