module;

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hipfft/hipfftXt.h"
#include "morpho/devices.h"
#include "morpho/fft.h"
#include "rocfft/rocfft.h"

module morpho.hipfft.planning;

import morpho.hipfft.handle;
import morpho.rocfft.logs;
import morpho.rocfft.transform;

namespace morpho::hipfft {
namespace {

// The ROCFFT_ variables apply to hipFFT too. As a shared library it has its own
// copy of the logs, which add to the same files.
void SetUpOnce() {
  [[maybe_unused]] static const rocfft_status status = [] {
    rocfft::OpenLogs();
    return rocfft_setup();
  }();
}

// It succeeds if any variant plans.
absl::StatusOr<Variants> VariantsOf(rocfft::Transform transform,
                                    const Settings& settings) {
  SetUpOnce();
  transform.scale = settings.scale;
  Variants variants = {transform};
  absl::Status failure;
  bool planned = false;
  for (const bool in_place : {true, false}) {
    transform.placement =
        in_place ? rocfft_placement_inplace : rocfft_placement_notinplace;
    Problem problem = rocfft::ProblemOf(transform);
    problem.compile_on_first_use = true;
    const Direction asked = problem.direction;
    for (const Direction direction :
         {Direction::kForward, Direction::kInverse}) {
      if (transform.is_real() && direction != asked) continue;
      problem.direction = direction;
      const absl::StatusOr<Plan> plan = Plan::Create(problem);
      if (!plan.ok()) {
        failure = plan.status();
        continue;
      }
      if (direction == asked) rocfft::LogBench(transform);
      variants.plans[in_place][direction == Direction::kInverse] = *plan;
      variants.work_bytes = std::max(variants.work_bytes, plan->work_bytes());
      planned = true;
    }
  }
  if (!planned) return failure;
  return variants;
}

}  // namespace

hipfftResult MakePlan(hipfftHandle handle, size_t* work_size,
                      absl::FunctionRef<Request()> request) {
  if (handle == nullptr) return HIPFFT_INVALID_PLAN;
  return Guarded([&] {
    const auto [result, transform] = request();
    if (result != HIPFFT_SUCCESS) return result;
    for (const int type : handle->callback_types) {
      if (type != HIPFFT_CB_UNDEFINED && !Suits(type, transform))
        return HIPFFT_INVALID_VALUE;
    }
    absl::StatusOr<Variants> variants = VariantsOf(transform, handle->settings);
    if (!variants.ok()) return PlanningResult(variants.status());
    const size_t bytes = variants->work_bytes;
    absl::StatusOr<std::shared_ptr<void>> work =
        AllocateMemory(handle->settings.allocates ? bytes : 0);
    if (!work.ok()) return HIPFFT_ALLOC_FAILED;
    // An area that the caller gave for an earlier plan may be too small for
    // this one.
    if (handle->settings.allocates || handle->variants)
      handle->execution.work = work->get();
    handle->execution.work_bytes = bytes;
    handle->own_work = *std::move(work);
    handle->variants = *std::move(variants);
    if (work_size != nullptr) *work_size = bytes;
    return HIPFFT_SUCCESS;
  });
}

hipfftResult WorkSize(hipfftHandle handle, size_t* work_size,
                      absl::FunctionRef<Request()> request) {
  if (work_size == nullptr) return HIPFFT_INVALID_VALUE;
  return Guarded([&] {
    hipfftHandle_t trial = {.settings = handle != nullptr ? handle->settings
                                                          : Settings()};
    trial.settings.allocates = false;
    return MakePlan(&trial, work_size, request);
  });
}

}  // namespace morpho::hipfft
