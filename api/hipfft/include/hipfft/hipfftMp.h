/* hipFFT across the ranks of MPI. Each function is called between hipfftCreate
 * and planning. All ranks then plan and execute together, each on its current
 * device. */

#ifndef MORPHO_HIPFFT_HIPFFTMP_H_
#define MORPHO_HIPFFT_HIPFFTMP_H_

#include "hipfftXt.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum hipfftMpCommType_t {
  HIPFFT_COMM_MPI,
  HIPFFT_COMM_NONE
} hipfftMpCommType;

/* `comm_handle` points to an MPI_Comm, which is read and duplicated at
 * planning. */
HIPFFT_EXPORT hipfftResult hipfftMpAttachComm(hipfftHandle plan,
                                              hipfftMpCommType comm_type,
                                              void* comm_handle);

/* This rank's boxes [lower, upper), slowest axis first, for a batch of 1.
 * Without them the ranks hold slabs, as GPUs do. */
HIPFFT_EXPORT hipfftResult hipfftXtSetDistribution(
    hipfftHandle plan, int rank, const long long* input_lower,
    const long long* input_upper, const long long* output_lower,
    const long long* output_upper, const long long* input_stride,
    const long long* output_stride);

/* HIPFFT_NOT_IMPLEMENTED, as in hipFFT on AMD. */
HIPFFT_EXPORT hipfftResult hipfftXtSetSubformatDefault(
    hipfftHandle plan, hipfftXtSubFormat subformat_forward,
    hipfftXtSubFormat subformat_inverse);

#ifdef __cplusplus
}
#endif

#endif /* MORPHO_HIPFFT_HIPFFTMP_H_ */
