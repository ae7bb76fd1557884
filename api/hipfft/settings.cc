// The functions that create a handle, change its settings, or ask about it.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <new>

#include "hipfft/hipfftXt.h"
#include "morpho/devices.h"
#include "morpho/fft.h"
#include "rocfft/rocfft-version.h"

import morpho.hipfft.handle;
import morpho.rocfft.transform;

namespace {

hipfftResult CheckCallback(hipfftHandle plan, int type) {
  if (plan == nullptr) return HIPFFT_INVALID_PLAN;
  const bool known = type >= 0 && type < HIPFFT_CB_UNDEFINED;
  return known && (!plan->variants ||
                   morpho::hipfft::Suits(type, plan->variants->transform))
             ? HIPFFT_SUCCESS
             : HIPFFT_INVALID_VALUE;
}

}  // namespace

hipfftResult hipfftCreate(hipfftHandle* plan) {
  if (plan == nullptr) return HIPFFT_INVALID_VALUE;
  *plan = new (std::nothrow) hipfftHandle_t;
  return *plan != nullptr ? HIPFFT_SUCCESS : HIPFFT_ALLOC_FAILED;
}

hipfftResult hipfftDestroy(hipfftHandle plan) {
  delete plan;
  return HIPFFT_SUCCESS;
}

hipfftResult hipfftGetSize(hipfftHandle plan, size_t* work_size) {
  if (plan == nullptr) return HIPFFT_INVALID_PLAN;
  if (work_size == nullptr) return HIPFFT_INVALID_VALUE;
  *work_size = 0;
  if (plan->variants) std::ranges::copy(plan->variants->work_bytes, work_size);
  return HIPFFT_SUCCESS;
}

hipfftResult hipfftExtPlanScaleFactor(hipfftHandle plan, double scale_factor) {
  if (plan == nullptr) return HIPFFT_INVALID_PLAN;
  if (!std::isfinite(scale_factor)) return HIPFFT_INVALID_VALUE;
  plan->settings.scale = scale_factor;
  return HIPFFT_SUCCESS;
}

hipfftResult hipfftSetAutoAllocation(hipfftHandle plan, int auto_allocate) {
  if (plan != nullptr) plan->settings.allocates = auto_allocate != 0;
  return HIPFFT_SUCCESS;
}

hipfftResult hipfftSetWorkArea(hipfftHandle plan, void* work_area) {
  if (plan == nullptr) return HIPFFT_INVALID_PLAN;
  if (plan->variants && plan->variants->work_bytes.size() > 1)
    return HIPFFT_INVALID_PLAN;
  return hipfftXtSetWorkArea(plan, &work_area);
}

hipfftResult hipfftXtSetWorkArea(hipfftHandle plan, void** work_area) {
  if (plan == nullptr) return HIPFFT_INVALID_PLAN;
  if (work_area == nullptr) return HIPFFT_INVALID_VALUE;
  return morpho::hipfft::Guarded([&] {
    morpho::hipfft::SetWorkAreas(*plan, work_area);
    plan->own_work.clear();
    return HIPFFT_SUCCESS;
  });
}

hipfftResult hipfftSetStream(hipfftHandle plan, hipStream_t stream) {
  if (plan == nullptr) return HIPFFT_INVALID_PLAN;
  plan->execution.stream = stream;
  if (plan->variants && !plan->variants->spread) return HIPFFT_SUCCESS;
  return morpho::hipfft::Guarded([&] {
    plan->devices[morpho::CurrentDevice().value_or(0)].stream = stream;
    return HIPFFT_SUCCESS;
  });
}

hipfftResult hipfftXtSetCallback(hipfftHandle plan, void** callbacks,
                                 hipfftXtCallbackType type,
                                 void** callback_data) {
  if (const hipfftResult result = CheckCallback(plan, type)) return result;
  const bool stores = type >= HIPFFT_CB_ST_COMPLEX;
  void* const function = callbacks != nullptr ? callbacks[0] : nullptr;
  (stores ? plan->execution.store : plan->execution.load) = {
      function, callback_data != nullptr ? callback_data[0] : nullptr};
  plan->callback_types[stores] =
      function != nullptr ? type : HIPFFT_CB_UNDEFINED;
  return HIPFFT_SUCCESS;
}

hipfftResult hipfftXtClearCallback(hipfftHandle plan,
                                   hipfftXtCallbackType type) {
  return hipfftXtSetCallback(plan, nullptr, type, nullptr);
}

hipfftResult hipfftXtSetCallbackSharedSize(hipfftHandle plan,
                                           hipfftXtCallbackType type,
                                           size_t shared_size) {
  if (const hipfftResult result = CheckCallback(plan, type)) return result;
  return shared_size == 0 ? HIPFFT_SUCCESS : HIPFFT_INVALID_VALUE;
}

hipfftResult hipfftXtSetJITCallback(hipfftHandle plan, const char* symbol_name,
                                    const void* bitcode_data,
                                    size_t bitcode_len_bytes,
                                    hipfftXtCallbackType type,
                                    void** callback_data) {
  if (plan == nullptr || plan->variants) return HIPFFT_INVALID_PLAN;
  if (const hipfftResult result = CheckCallback(plan, type)) return result;
  const int given = (symbol_name != nullptr) + (bitcode_data != nullptr) +
                    (bitcode_len_bytes != 0);
  if (given != 0 && given != 3) return HIPFFT_INVALID_VALUE;
  return morpho::hipfft::Guarded([&] {
    const auto callback = morpho::rocfft::LinkedCallbackOf(
        symbol_name, bitcode_data, bitcode_len_bytes);
    if (!callback.ok()) return HIPFFT_INVALID_VALUE;
    const bool stores = type >= HIPFFT_CB_ST_COMPLEX;
    plan->settings.callbacks[stores] = *callback;
    plan->settings.callback_types[stores] = type;
    return hipfftXtSetCallback(plan, nullptr, type, callback_data);
  });
}

hipfftResult hipfftGetVersion(int* version) {
  if (version == nullptr) return HIPFFT_INVALID_VALUE;
  *version = 10000 * rocfft_version_major + 100 * rocfft_version_minor +
             rocfft_version_patch;
  return HIPFFT_SUCCESS;
}

hipfftResult hipfftGetProperty(hipfftLibraryPropertyType type, int* value) {
  constexpr int kParts[] = {rocfft_version_major, rocfft_version_minor,
                            rocfft_version_patch};
  if (value == nullptr || static_cast<unsigned>(type) > HIPFFT_PATCH_LEVEL)
    return HIPFFT_INVALID_VALUE;
  *value = kParts[type];
  return HIPFFT_SUCCESS;
}
