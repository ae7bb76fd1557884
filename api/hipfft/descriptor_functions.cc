// The functions that take a hipLibXtDesc.

#include <cstddef>
#include <optional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hipfft/hipfftXt.h"

import morpho.hipfft.descriptor;
import morpho.hipfft.handle;
import morpho.hipfft.spread;
import morpho.rocfft.transform;

using morpho::hipfft::Guarded;
using morpho::hipfft::IsInPlace;
using morpho::hipfft::Refuse;
using morpho::hipfft::Spread;

namespace {

const Spread* SpreadOf(hipfftHandle plan) {
  return plan != nullptr && plan->variants && plan->variants->spread
             ? &*plan->variants->spread
             : nullptr;
}

hipfftResult ResultOf(const absl::Status& status) {
  if (status.ok()) return HIPFFT_SUCCESS;
  if (absl::IsUnimplemented(status)) return HIPFFT_NOT_SUPPORTED;
  return absl::IsInvalidArgument(status)
             ? HIPFFT_INVALID_VALUE
             : morpho::hipfft::PlanningResult(status);
}

hipfftResult ExecuteAs(hipfftType type, hipfftHandle plan, hipLibXtDesc* input,
                       hipLibXtDesc* output, int direction) {
  return morpho::hipfft::HasType(plan, type)
             ? hipfftXtExecDescriptor(plan, input, output, direction)
             : Refuse(plan, HIPFFT_INVALID_PLAN);
}

}  // namespace

hipfftResult hipfftXtMalloc(hipfftHandle plan, hipLibXtDesc** desc,
                            hipfftXtSubFormat format) {
  const Spread* const spread = SpreadOf(plan);
  if (spread == nullptr) return HIPFFT_INVALID_PLAN;
  if (desc == nullptr ||
      static_cast<unsigned>(format) >= HIPFFT_FORMAT_UNDEFINED)
    return HIPFFT_INVALID_VALUE;
  if (format == HIPFFT_XT_FORMAT_1D_INPUT_SHUFFLED)
    return HIPFFT_NOT_IMPLEMENTED;
  if (format == HIPFFT_XT_FORMAT_INPLACE_SHUFFLED && !spread->can_shuffle())
    return HIPFFT_NOT_SUPPORTED;
  return Guarded([&] {
    const absl::StatusOr<hipLibXtDesc*> made =
        morpho::hipfft::MakeDescriptor(*spread, format);
    *desc = made.value_or(nullptr);
    return ResultOf(made.status());
  });
}

hipfftResult hipfftXtFree(hipLibXtDesc* desc) {
  if (desc != nullptr) morpho::hipfft::FreeDescriptor(desc);
  return HIPFFT_SUCCESS;
}

hipfftResult hipfftXtMemcpy(hipfftHandle plan, void* dest, void* src,
                            hipfftXtCopyType type) {
  const Spread* const spread = SpreadOf(plan);
  if (spread == nullptr) return HIPFFT_INVALID_PLAN;
  if (dest == nullptr || src == nullptr ||
      static_cast<unsigned>(type) >= HIPFFT_COPY_UNDEFINED)
    return HIPFFT_INVALID_VALUE;
  return Guarded([&] {
    if (type == HIPFFT_COPY_DEVICE_TO_DEVICE)
      return ResultOf(
          morpho::hipfft::CopyBetween(*spread, static_cast<hipLibXtDesc*>(dest),
                                      static_cast<hipLibXtDesc*>(src)));
    const bool to_host = type == HIPFFT_COPY_DEVICE_TO_HOST;
    return ResultOf(morpho::hipfft::CopyWithHost(
        *spread, static_cast<hipLibXtDesc*>(to_host ? src : dest),
        static_cast<std::byte*>(to_host ? dest : src), to_host));
  });
}

hipfftResult hipfftXtExecDescriptor(hipfftHandle plan, hipLibXtDesc* input,
                                    hipLibXtDesc* output, int direction) {
  const Spread* const spread = SpreadOf(plan);
  if (spread == nullptr) return HIPFFT_INVALID_PLAN;
  const std::optional<bool> inverse =
      morpho::hipfft::IsInverse(spread->transform, direction);
  if (input == nullptr || output == nullptr || !inverse)
    return Refuse(plan, HIPFFT_INVALID_VALUE);
  const bool in_place = input == output;
  // Rows of reals are padded in place, and only then.
  const hipLibXtDesc* const real = *inverse ? output : input;
  if (spread->transform.is_real() && IsInPlace(real->subFormat) != in_place)
    return Refuse(plan, HIPFFT_NOT_SUPPORTED);
  const bool shuffled = input->subFormat == HIPFFT_XT_FORMAT_INPLACE_SHUFFLED;
  const bool ends_shuffled = in_place && spread->EndsShuffled(shuffled);
  return Guarded([&] {
    const auto from =
        morpho::hipfft::BuffersOf(*spread, input, /*input=*/true, shuffled);
    const auto to = morpho::hipfft::BuffersOf(*spread, output, /*input=*/false,
                                              ends_shuffled);
    if (!from.ok() || !to.ok()) return Refuse(plan, HIPFFT_INVALID_VALUE);
    const hipfftResult result =
        morpho::hipfft::ExecuteSpread(*plan, {in_place, shuffled, *inverse},
                                      {from->begin(), from->end()}, *to);
    if (result == HIPFFT_SUCCESS &&
        (ends_shuffled || IsInPlace(output->subFormat)))
      output->subFormat = ends_shuffled ? HIPFFT_XT_FORMAT_INPLACE_SHUFFLED
                                        : HIPFFT_XT_FORMAT_INPLACE;
    return result;
  });
}

hipfftResult hipfftXtExecDescriptorC2C(hipfftHandle plan, hipLibXtDesc* input,
                                       hipLibXtDesc* output, int direction) {
  return ExecuteAs(HIPFFT_C2C, plan, input, output, direction);
}

hipfftResult hipfftXtExecDescriptorZ2Z(hipfftHandle plan, hipLibXtDesc* input,
                                       hipLibXtDesc* output, int direction) {
  return ExecuteAs(HIPFFT_Z2Z, plan, input, output, direction);
}

hipfftResult hipfftXtExecDescriptorR2C(hipfftHandle plan, hipLibXtDesc* input,
                                       hipLibXtDesc* output) {
  return ExecuteAs(HIPFFT_R2C, plan, input, output, HIPFFT_FORWARD);
}

hipfftResult hipfftXtExecDescriptorC2R(hipfftHandle plan, hipLibXtDesc* input,
                                       hipLibXtDesc* output) {
  return ExecuteAs(HIPFFT_C2R, plan, input, output, HIPFFT_BACKWARD);
}

hipfftResult hipfftXtExecDescriptorD2Z(hipfftHandle plan, hipLibXtDesc* input,
                                       hipLibXtDesc* output) {
  return ExecuteAs(HIPFFT_D2Z, plan, input, output, HIPFFT_FORWARD);
}

hipfftResult hipfftXtExecDescriptorZ2D(hipfftHandle plan, hipLibXtDesc* input,
                                       hipLibXtDesc* output) {
  return ExecuteAs(HIPFFT_Z2D, plan, input, output, HIPFFT_BACKWARD);
}
