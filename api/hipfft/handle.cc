module;

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "hipfft/hipfftXt.h"
#include "morpho/bricks.h"
#include "rocfft/rocfft.h"

module morpho.hipfft.handle;

import morpho.hipfft.request;
import morpho.rocfft.field_transform;

namespace morpho::hipfft {

bool Suits(int type, const rocfft::Transform& transform) {
  const bool stores = type >= HIPFFT_CB_ST_COMPLEX;
  const bool real =
      transform.type == (stores ? rocfft_transform_type_real_inverse
                                : rocfft_transform_type_real_forward);
  const int single = stores ? (real ? HIPFFT_CB_ST_REAL : HIPFFT_CB_ST_COMPLEX)
                            : (real ? HIPFFT_CB_LD_REAL : HIPFFT_CB_LD_COMPLEX);
  return transform.precision != rocfft_precision_half &&
         type == single + transform.precision;
}

bool HasType(hipfftHandle handle, int type) {
  const rocfft::Transform typed = OfType(type).transform;
  return handle != nullptr && handle->variants &&
         handle->variants->transform.type == typed.type &&
         handle->variants->transform.precision == typed.precision;
}

std::optional<bool> IsInverse(const rocfft::Transform& transform,
                              int direction) {
  if (!transform.is_real() && direction != HIPFFT_FORWARD &&
      direction != HIPFFT_BACKWARD)
    return std::nullopt;
  return transform.type != rocfft_transform_type_real_forward &&
         direction != HIPFFT_FORWARD;
}

void SetWorkAreas(hipfftHandle_t& handle, void* const* areas) {
  handle.execution.work = areas[0];
  if (!handle.variants || !handle.variants->spread) return;
  const Spread& spread = *handle.variants->spread;
  for (size_t index = spread.gpus.size(); index-- > 0;) {
    DeviceExecution& execution = handle.devices[spread.gpus[index]];
    execution.work = areas[index];
    execution.work_bytes = spread.work_bytes[index];
  }
}

hipfftResult Refuse(hipfftHandle handle, hipfftResult result) {
  if (handle == nullptr || !handle->variants || !handle->variants->spread)
    return result;
  return Guarded([&] {
    rocfft::CallOff(handle->variants->spread->plans.begin()->second);
    return result;
  });
}

hipfftResult ExecuteSpread(hipfftHandle_t& handle, std::array<bool, 3> variant,
                           const std::vector<const void*>& inputs,
                           const std::vector<void*>& outputs) {
  const auto& plans = handle.variants.value().spread.value().plans;
  if (!plans.contains(variant))
    return Refuse(&handle,
                  variant[1] ? HIPFFT_NOT_SUPPORTED : HIPFFT_INVALID_PLAN);
  if (handle.execution.load.function != nullptr ||
      handle.execution.store.function != nullptr)
    return Refuse(&handle, HIPFFT_NOT_IMPLEMENTED);
  return rocfft::ExecuteAndWait(plans.at(variant), inputs, outputs,
                                handle.devices)
                 .ok()
             ? HIPFFT_SUCCESS
             : HIPFFT_EXEC_FAILED;
}

hipfftResult PlanningResult(const absl::Status& status) {
  if (absl::IsInvalidArgument(status)) return HIPFFT_PARSE_ERROR;
  return absl::IsResourceExhausted(status) ? HIPFFT_ALLOC_FAILED
                                           : HIPFFT_INTERNAL_ERROR;
}

}  // namespace morpho::hipfft
