module;

#include "absl/status/status.h"
#include "hipfft/hipfftXt.h"
#include "rocfft/rocfft.h"

module morpho.hipfft.handle;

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

hipfftResult PlanningResult(const absl::Status& status) {
  if (absl::IsInvalidArgument(status)) return HIPFFT_PARSE_ERROR;
  return absl::IsResourceExhausted(status) ? HIPFFT_ALLOC_FAILED
                                           : HIPFFT_INTERNAL_ERROR;
}

}  // namespace morpho::hipfft
