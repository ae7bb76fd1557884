// Arrays to time a transform on, and the timing itself.

module;

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.tune.testbed;

import morpho.plan;
import morpho.runtime.device;
import morpho.runtime.kernels.plan_launches;

export namespace morpho::runtime {

// The median over `samples` of the seconds that `enqueue` takes on `stream`,
// when called back to back for about a millisecond. It calls `reset` before
// each.
absl::StatusOr<double> MedianSeconds(
    Device& device, Stream stream, int samples,
    absl::FunctionRef<absl::Status()> enqueue,
    absl::FunctionRef<absl::Status()> reset = [] { return absl::OkStatus(); });

class Testbed {
 public:
  // A prime, so that the repeats of the pattern do not line up with any axis.
  static constexpr int kPatternNumbers = 100003;

  // Allocates for `problem`, and fills the input.
  static absl::StatusOr<Testbed> Create(Device& device,
                                        const plan::Problem& problem,
                                        int64_t work_bytes);

  const Arguments& arguments() const { return arguments_; }

  // The real number that Refill() puts `offset` numbers after element zero of a
  // `plane` of the input.
  double InputNumber(int plane, int64_t offset) const {
    return pattern_[(origins_[plane] + offset) % kPatternNumbers];
  }

  // Fills the input again, as a transform may have overwritten it.
  absl::Status Refill();

  // MedianSeconds(), each on a fresh input.
  absl::StatusOr<double> Seconds(int samples,
                                 absl::FunctionRef<absl::Status()> enqueue);

 private:
  explicit Testbed(Device& device) : device_(&device) {}

  absl::Status Fill(std::byte* memory, int64_t bytes);

  Device* device_;
  // The input is these random numbers over and over.
  std::vector<double> pattern_;
  std::array<int64_t, 2> origins_ = {};
  Memory stored_pattern_;
  int64_t pattern_bytes_ = 0;
  Memory input_;
  int64_t input_bytes_ = 0;
  Memory output_;
  Memory work_;
  Memory spectrum_;
  Arguments arguments_;
};

}  // namespace morpho::runtime
