// A plan that gives way to a leaner one when its work memory cannot be had.

module;

#include <atomic>
#include <list>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "morpho/fft.h"

export module morpho.rocfft.thrifty_plan;

import morpho.base.forks;

export namespace morpho::rocfft {

// It is thread-safe.
class ThriftyPlan {
 public:
  // `plan` is that of `problem`.
  ThriftyPlan(Problem problem, const Plan& plan)
      : problem_(std::move(problem)), first_(plan) {}

  // The plan that runs in a caller's work buffer.
  const Plan& first() const { return first_; }

  // As Plan::Execute(). Without a work buffer, each failure to get one halves
  // the memory that this and later calls may ask for.
  absl::Status Execute(const void* input, void* output,
                       const Execution& execution);

 private:
  // The plan that needs at most half the memory of `plan`.
  absl::StatusOr<const Plan*> LeanerThan(const Plan& plan);

  const Problem problem_;
  const Plan first_;
  std::atomic<const Plan*> borrowing_ = &first_;
  Mutex mutex_;
  // All are kept, as a graph may have captured any.
  std::list<Plan> leaner_;
};

}  // namespace morpho::rocfft
