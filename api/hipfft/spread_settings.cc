// The functions that say over which GPUs or ranks a plan will be spread.

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <vector>

#include "hipfft/hipfftMp.h"
#include "morpho/bricks.h"
#include "morpho/devices.h"

import morpho.hipfft.handle;

using morpho::hipfft::Guarded;

hipfftResult hipfftXtSetGPUs(hipfftHandle plan, int count, int* gpus) {
  if (plan == nullptr) return HIPFFT_INVALID_PLAN;
  if (count <= 0 || count > MAX_HIP_DESCRIPTOR_GPUS || gpus == nullptr)
    return HIPFFT_INVALID_VALUE;
  return Guarded([&] {
    const int found = morpho::DeviceCount().value_or(0);
    if (std::any_of(gpus, gpus + count,
                    [&](int gpu) { return gpu < 0 || gpu >= found; }))
      return HIPFFT_INVALID_VALUE;
    plan->settings.gpus.assign(gpus, gpus + count);
    return HIPFFT_SUCCESS;
  });
}

hipfftResult hipfftMpAttachComm(hipfftHandle plan, hipfftMpCommType comm_type,
                                void* comm_handle) {
  if (plan == nullptr || plan->variants) return HIPFFT_INVALID_PLAN;
  if (comm_type != HIPFFT_COMM_NONE &&
      (comm_type != HIPFFT_COMM_MPI || comm_handle == nullptr))
    return HIPFFT_INVALID_VALUE;
  plan->settings.mpi_comm =
      comm_type == HIPFFT_COMM_MPI ? comm_handle : nullptr;
  return HIPFFT_SUCCESS;
}

// NOLINTBEGIN(google-runtime-int): they are hipFFT's types.
hipfftResult hipfftXtSetDistribution(hipfftHandle plan, int rank,
                                     const long long* input_lower,
                                     const long long* input_upper,
                                     const long long* output_lower,
                                     const long long* output_upper,
                                     const long long* input_stride,
                                     const long long* output_stride) {
  if (plan == nullptr || plan->variants) return HIPFFT_INVALID_PLAN;
  for (const long long* list : {input_lower, input_upper, output_lower,
                                output_upper, input_stride, output_stride}) {
    if (list == nullptr || rank < 1 || rank > 3 ||
        *std::min_element(list, list + rank) < 0)
      return HIPFFT_INVALID_VALUE;
  }
  return Guarded([&] {
    const auto after = [&](int64_t batch, const long long* list) {
      std::vector<int64_t> numbers = {batch};
      std::copy_n(list, rank, std::back_inserter(numbers));
      return numbers;
    };
    plan->settings.bricks = {
        {morpho::Brick{after(0, input_lower), after(1, input_upper),
                       after(0, input_stride)}},
        {morpho::Brick{after(0, output_lower), after(1, output_upper),
                       after(0, output_stride)}}};
    return HIPFFT_SUCCESS;
  });
}
// NOLINTEND(google-runtime-int)

hipfftResult hipfftXtSetSubformatDefault(hipfftHandle plan, hipfftXtSubFormat,
                                         hipfftXtSubFormat) {
  return plan == nullptr || plan->variants ? HIPFFT_INVALID_PLAN
                                           : HIPFFT_NOT_IMPLEMENTED;
}
