module;

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "hipfft/hipfftXt.h"
#include "morpho/bricks.h"
#include "morpho/devices.h"
#include "morpho/fft.h"
#include "rocfft/rocfft.h"

module morpho.hipfft.planning;

import morpho.api.cpp.communicator;
import morpho.hipfft.handle;
import morpho.hipfft.spread;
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
                                    std::optional<size_t> work_limit = {}) {
  Variants variants = {transform};
  absl::Status failure;
  bool planned = false;
  for (const bool in_place : {true, false}) {
    transform.placement =
        in_place ? rocfft_placement_inplace : rocfft_placement_notinplace;
    Problem problem = rocfft::ProblemOf(transform);
    // Code that does not link must fail now.
    problem.compile_on_first_use =
        problem.load_callback.empty() && problem.store_callback.empty();
    problem.work_limit = work_limit;
    const Direction asked = problem.direction;
    for (const Direction direction :
         {Direction::kForward, Direction::kInverse}) {
      if (transform.is_real() && direction != asked) continue;
      problem.direction = direction;
      const absl::StatusOr<Plan> plan = Plan::Create(problem);
      if (!plan.ok()) {
        // A placement must not go missing for lack of memory alone.
        if (work_limit && absl::IsResourceExhausted(plan.status()))
          return plan.status();
        failure = plan.status();
        continue;
      }
      if (direction == asked && !work_limit) rocfft::LogBench(transform);
      variants.plans[in_place][direction == Direction::kInverse] = *plan;
      variants.work_bytes[0] =
          std::max(variants.work_bytes[0], plan->work_bytes());
      planned = true;
    }
  }
  if (!planned) return failure;
  return variants;
}

absl::StatusOr<Variants> SpreadVariantsOf(const rocfft::Transform& transform,
                                          const Settings& settings,
                                          std::shared_ptr<Communicator> ranks) {
  Spread spread = {transform, settings.gpus, settings.bricks};
  // Each rank has one device.
  if (ranks != nullptr) spread.gpus = {CurrentDevice().value_or(0)};
  spread.given.communicator = std::move(ranks);
  MORPHO_RETURN_IF_ERROR(spread.Plan());
  return Variants{.transform = transform,
                  .spread = spread,
                  .work_bytes = spread.work_bytes};
}

hipfftResult Check(const hipfftHandle_t& handle, const Request& request) {
  const auto& [result, transform] = request;
  if (result != HIPFFT_SUCCESS) return result;
  for (const int type : handle.callback_types) {
    if (type != HIPFFT_CB_UNDEFINED && !Suits(type, transform))
      return HIPFFT_INVALID_VALUE;
  }
  const Settings& settings = handle.settings;
  for (const bool stores : {false, true}) {
    if (settings.callbacks[stores].name.empty()) continue;
    if (!Suits(settings.callback_types[stores], transform))
      return HIPFFT_INVALID_VALUE;
    if (settings.mpi_comm != nullptr || !settings.gpus.empty())
      return HIPFFT_NOT_IMPLEMENTED;
  }
  const bool has_bricks = !handle.settings.bricks.input.empty();
  if (has_bricks &&
      (handle.settings.mpi_comm == nullptr || transform.batch > 1))
    return HIPFFT_INVALID_VALUE;
  return HIPFFT_SUCCESS;
}

// `own` if it is a failure, or else that of another of the `ranks`.
hipfftResult Agreed(hipfftResult own, Communicator* ranks) {
  if (ranks == nullptr) return own;
  const auto all = ranks->Gather(std::string(1, static_cast<char>(own)));
  if (!all.ok()) return HIPFFT_INTERNAL_ERROR;
  for (const std::string& other : *all)
    own = own != HIPFFT_SUCCESS ? own : static_cast<hipfftResult>(other[0]);
  return own;
}

hipfftResult Adopt(Variants variants, Communicator* ranks,
                   hipfftHandle_t& handle) {
  std::vector<std::shared_ptr<void>> owners;
  std::vector<void*> areas;
  hipfftResult result = HIPFFT_SUCCESS;
  for (const size_t bytes : variants.work_bytes) {
    const auto area = AllocateMemory(
        handle.settings.allocates ? bytes : 0,
        variants.spread ? variants.spread->gpus[areas.size()] : kCurrentDevice);
    if (!area.ok()) result = HIPFFT_ALLOC_FAILED;
    areas.push_back(owners.emplace_back(area.value_or(nullptr)).get());
  }
  result = Agreed(result, ranks);
  if (result != HIPFFT_SUCCESS) return result;
  // An area that the caller gave for an earlier plan may be too small for this
  // one.
  if (!handle.settings.allocates && !handle.variants && areas.size() == 1)
    areas[0] = handle.execution.work;
  handle.execution.work_bytes = variants.work_bytes[0];
  handle.own_work = std::move(owners);
  handle.variants = std::move(variants);
  SetWorkAreas(handle, areas.data());
  return HIPFFT_SUCCESS;
}

}  // namespace

hipfftResult MakePlan(hipfftHandle handle, size_t* work_size,
                      absl::FunctionRef<Request()> request) {
  if (handle == nullptr) return HIPFFT_INVALID_PLAN;
  return Guarded([&] {
    SetUpOnce();
    const Settings& settings = handle->settings;
    const auto ranks = settings.mpi_comm != nullptr
                           ? MpiCommunicator(settings.mpi_comm)
                           : std::shared_ptr<Communicator>();
    if (!ranks.ok())
      return absl::IsUnavailable(ranks.status()) ? HIPFFT_NOT_IMPLEMENTED
                                                 : HIPFFT_INVALID_VALUE;
    const bool spread = *ranks != nullptr || !settings.gpus.empty();
    Request asked = request();
    if (const hipfftResult result = Agreed(Check(*handle, asked), ranks->get()))
      return result;
    asked.transform.scale = settings.scale;
    asked.transform.input.callback = settings.callbacks[0];
    asked.transform.output.callback = settings.callbacks[1];
    absl::StatusOr<Variants> variants =
        spread ? SpreadVariantsOf(asked.transform, settings, *ranks)
               : VariantsOf(asked.transform);
    if (!variants.ok()) return PlanningResult(variants.status());
    hipfftResult result = Adopt(*variants, ranks->get(), *handle);
    while (result == HIPFFT_ALLOC_FAILED && !spread) {
      variants = VariantsOf(asked.transform, variants->work_bytes[0] / 2);
      if (!variants.ok()) break;
      result = Adopt(*variants, nullptr, *handle);
    }
    return result == HIPFFT_SUCCESS && work_size != nullptr
               ? hipfftGetSize(handle, work_size)
               : result;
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
