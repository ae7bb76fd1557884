// The functions that execute a plan.

#include <optional>

#include "hipfft/hipfftXt.h"
#include "morpho/fft.h"
#include "rocfft/rocfft.h"

import morpho.hipfft.handle;
import morpho.hipfft.request;
import morpho.rocfft.transform;

namespace {

// A plan of another type would run past the ends of the arrays.
hipfftResult ExecuteAs(hipfftType type, hipfftHandle plan, void* input,
                       void* output, int direction) {
  const morpho::rocfft::Transform typed =
      morpho::hipfft::OfType(type).transform;
  if (plan == nullptr || !plan->variants ||
      plan->variants->transform.type != typed.type ||
      plan->variants->transform.precision != typed.precision)
    return HIPFFT_INVALID_PLAN;
  return hipfftXtExec(plan, input, output, direction);
}

}  // namespace

hipfftResult hipfftXtExec(hipfftHandle plan, void* input, void* output,
                          int direction) {
  if (plan == nullptr || !plan->variants) return HIPFFT_INVALID_PLAN;
  const morpho::rocfft::Transform& transform = plan->variants->transform;
  if (input == nullptr || output == nullptr ||
      (!transform.is_real() && direction != HIPFFT_FORWARD &&
       direction != HIPFFT_BACKWARD))
    return HIPFFT_INVALID_VALUE;
  const bool inverse = transform.type != rocfft_transform_type_real_forward &&
                       direction != HIPFFT_FORWARD;
  const std::optional<morpho::Plan>& variant =
      plan->variants->plans[input == output][inverse];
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
