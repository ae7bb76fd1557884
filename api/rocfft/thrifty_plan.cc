module;

#include <mutex>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho/fft.h"

module morpho.rocfft.thrifty_plan;

namespace morpho::rocfft {
namespace {

// The payload of the failure after which nothing has been enqueued.
constexpr std::string_view kNoWorkMemory = "morpho/no-work-memory";

}  // namespace

absl::Status ThriftyPlan::Execute(const void* input, void* output,
                                  const Execution& execution) {
  if (execution.work != nullptr)
    return first_.Execute(input, output, execution);
  for (const Plan* plan = borrowing_;;) {
    absl::Status status = plan->Execute(input, output, execution);
    if (!absl::IsResourceExhausted(status) || !status.GetPayload(kNoWorkMemory))
      return status;
    const absl::StatusOr<const Plan*> leaner = LeanerThan(*plan);
    if (!leaner.ok()) return status;
    plan = *leaner;
  }
}

absl::StatusOr<const Plan*> ThriftyPlan::LeanerThan(const Plan& plan) {
  const std::scoped_lock lock(mutex_);
  if (borrowing_ != &plan) return borrowing_.load();
  Problem problem = problem_;
  problem.work_limit = plan.work_bytes() / 2;
  MORPHO_ASSIGN_OR_RETURN(const Plan leaner, Plan::Create(problem));
  return borrowing_ = &leaner_.emplace_back(leaner);
}

}  // namespace morpho::rocfft
