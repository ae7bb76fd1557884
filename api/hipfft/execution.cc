// The functions that execute a plan.

#include <optional>

#include "hipfft/hipfftXt.h"
#include "morpho/fft.h"

import morpho.hipfft.handle;
import morpho.hipfft.spread;
import morpho.rocfft.transform;

using morpho::hipfft::Refuse;

namespace {

hipfftResult ExecuteAs(hipfftType type, hipfftHandle plan, void* input,
                       void* output, int direction) {
  return morpho::hipfft::HasType(plan, type)
             ? hipfftXtExec(plan, input, output, direction)
             : Refuse(plan, HIPFFT_INVALID_PLAN);
}

}  // namespace

hipfftResult hipfftXtExec(hipfftHandle plan, void* input, void* output,
                          int direction) {
  if (plan == nullptr || !plan->variants) return HIPFFT_INVALID_PLAN;
  const std::optional<bool> inverse =
      morpho::hipfft::IsInverse(plan->variants->transform, direction);
  if (!inverse) return Refuse(plan, HIPFFT_INVALID_VALUE);
  if (const auto& spread = plan->variants->spread) {
    // A plain pointer has no format to tell where a shuffled result is.
    const bool in_place = input == output;
    if (spread->gpus.size() > 1 ||
        (in_place && spread->EndsShuffled(/*begins_shuffled=*/false)))
      return Refuse(plan, HIPFFT_INVALID_PLAN);
    return morpho::hipfft::Guarded([&] {
      return morpho::hipfft::ExecuteSpread(*plan, {in_place, false, *inverse},
                                           {input}, {output});
    });
  }
  if (input == nullptr || output == nullptr) return HIPFFT_INVALID_VALUE;
  const std::optional<morpho::Plan>& variant =
      plan->variants->plans[input == output][*inverse];
  if (!variant) return HIPFFT_INVALID_PLAN;
  return morpho::hipfft::Guarded([&] {
    return variant->Execute(input, output, plan->execution).ok()
               ? HIPFFT_SUCCESS
               : HIPFFT_EXEC_FAILED;
  });
}

hipfftResult hipfftExecC2C(hipfftHandle plan, hipfftComplex* idata,
                           hipfftComplex* odata, int direction) {
  return ExecuteAs(HIPFFT_C2C, plan, idata, odata, direction);
}

hipfftResult hipfftExecR2C(hipfftHandle plan, hipfftReal* idata,
                           hipfftComplex* odata) {
  return ExecuteAs(HIPFFT_R2C, plan, idata, odata, HIPFFT_FORWARD);
}

hipfftResult hipfftExecC2R(hipfftHandle plan, hipfftComplex* idata,
                           hipfftReal* odata) {
  return ExecuteAs(HIPFFT_C2R, plan, idata, odata, HIPFFT_BACKWARD);
}

hipfftResult hipfftExecZ2Z(hipfftHandle plan, hipfftDoubleComplex* idata,
                           hipfftDoubleComplex* odata, int direction) {
  return ExecuteAs(HIPFFT_Z2Z, plan, idata, odata, direction);
}

hipfftResult hipfftExecD2Z(hipfftHandle plan, hipfftDoubleReal* idata,
                           hipfftDoubleComplex* odata) {
  return ExecuteAs(HIPFFT_D2Z, plan, idata, odata, HIPFFT_FORWARD);
}

hipfftResult hipfftExecZ2D(hipfftHandle plan, hipfftDoubleComplex* idata,
                           hipfftDoubleReal* odata) {
  return ExecuteAs(HIPFFT_Z2D, plan, idata, odata, HIPFFT_BACKWARD);
}
