// An input on a device, and the result that it should give.

module;

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "morpho/fft.h"

export module morpho.check.trial;

import morpho.check.separable;
import morpho.runtime;

export namespace morpho::check {

// What one check found.
struct Finding {
  // The relative L2 error, and the most that is right.
  double error = 0;
  double bound = 0;
  std::string remark = {};

  bool passes() const { return error <= bound; }
};

struct Check {
  std::string name;
  std::function<absl::StatusOr<Finding>()> run;
  // If not empty, why it cannot apply to this device.
  std::string skipped = {};
};

// A random input of `problem`, which names its axes, and its result.
std::pair<Separable, Separable> ArraysOf(const Problem& problem,
                                         uint32_t seed = 1);

// A copy of `array` on `device`, in at least `bytes`.
absl::StatusOr<runtime::Memory> Upload(runtime::Device& device,
                                       const Separable& array,
                                       int64_t bytes = 0);

// How far `stored` is from `expected`.
Finding Compare(const Separable& expected, std::string_view stored);

class Trial {
 public:
  static absl::StatusOr<Trial> Create(runtime::Device& device,
                                      std::pair<Separable, Separable> arrays,
                                      bool in_place = false);

  void* input() const { return input_.get(); }
  void* output() const { return output_ != nullptr ? output_.get() : input(); }

  // Enqueues `plan` on these arrays.
  absl::Status Execute(const Plan& plan, Execution execution = {}) const;

  // Waits for `stream` and returns the output, which is then spoilt, so that
  // the next run must write it again.
  absl::StatusOr<std::string> Take(runtime::Stream stream = nullptr) const;

  // Compares that with the right result.
  absl::StatusOr<Finding> Judge(runtime::Stream stream = nullptr) const;

  const Separable& expected() const { return arrays_.second; }

 private:
  Trial(runtime::Device& device, std::pair<Separable, Separable> arrays)
      : device_(&device), arrays_(std::move(arrays)) {}

  absl::Status Spoil() const;

  runtime::Device* device_;
  std::pair<Separable, Separable> arrays_;
  runtime::Memory input_;
  // Null in place.
  runtime::Memory output_;
};

}  // namespace morpho::check
