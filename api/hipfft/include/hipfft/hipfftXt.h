/* hipFFT's extensions: half precision, callbacks and several GPUs. */

#ifndef MORPHO_HIPFFT_HIPFFTXT_H_
#define MORPHO_HIPFFT_HIPFFTXT_H_

#include "hipfft.h"
#include "hiplibxt.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum hipfftXtCallbackType_t {
  HIPFFT_CB_LD_COMPLEX,
  HIPFFT_CB_LD_COMPLEX_DOUBLE,
  HIPFFT_CB_LD_REAL,
  HIPFFT_CB_LD_REAL_DOUBLE,
  HIPFFT_CB_ST_COMPLEX,
  HIPFFT_CB_ST_COMPLEX_DOUBLE,
  HIPFFT_CB_ST_REAL,
  HIPFFT_CB_ST_REAL_DOUBLE,
  HIPFFT_CB_UNDEFINED
} hipfftXtCallbackType;

/* A callback takes the array, the element's offset, for a store the element,
 * the caller's data, and null. It is called once for each element. */
typedef hipfftComplex (*hipfftCallbackLoadC)(void*, size_t, void*, void*);
typedef hipfftDoubleComplex (*hipfftCallbackLoadZ)(void*, size_t, void*, void*);
typedef hipfftReal (*hipfftCallbackLoadR)(void*, size_t, void*, void*);
typedef hipfftDoubleReal (*hipfftCallbackLoadD)(void*, size_t, void*, void*);
typedef void (*hipfftCallbackStoreC)(void*, size_t, hipfftComplex, void*,
                                     void*);
typedef void (*hipfftCallbackStoreZ)(void*, size_t, hipfftDoubleComplex, void*,
                                     void*);
typedef void (*hipfftCallbackStoreR)(void*, size_t, hipfftReal, void*, void*);
typedef void (*hipfftCallbackStoreD)(void*, size_t, hipfftDoubleReal, void*,
                                     void*);
typedef hipfftComplex (*hipfftJITCallbackLoadC)(void*, unsigned long long,
                                                void*, void*);
typedef hipfftDoubleComplex (*hipfftJITCallbackLoadZ)(void*, unsigned long long,
                                                      void*, void*);
typedef hipfftReal (*hipfftJITCallbackLoadR)(void*, unsigned long long, void*,
                                             void*);
typedef hipfftDoubleReal (*hipfftJITCallbackLoadD)(void*, unsigned long long,
                                                   void*, void*);
typedef void (*hipfftJITCallbackStoreC)(void*, unsigned long long,
                                        hipfftComplex, void*, void*);
typedef void (*hipfftJITCallbackStoreZ)(void*, unsigned long long,
                                        hipfftDoubleComplex, void*, void*);
typedef void (*hipfftJITCallbackStoreR)(void*, unsigned long long, hipfftReal,
                                        void*, void*);
typedef void (*hipfftJITCallbackStoreD)(void*, unsigned long long,
                                        hipfftDoubleReal, void*, void*);

/* As hipfftMakePlanMany64 and hipfftGetSizeMany64. The three types have one
 * precision, which may be half. The last is complex, as is one of the others.
 */
HIPFFT_EXPORT hipfftResult hipfftXtMakePlanMany(
    hipfftHandle plan, int rank, long long* n, long long* inembed,
    long long istride, long long idist, hipDataType input_type,
    long long* onembed, long long ostride, long long odist,
    hipDataType output_type, long long batch, size_t* work_size,
    hipDataType execution_type);
HIPFFT_EXPORT hipfftResult hipfftXtGetSizeMany(
    hipfftHandle plan, int rank, long long* n, long long* inembed,
    long long istride, long long idist, hipDataType input_type,
    long long* onembed, long long ostride, long long odist,
    hipDataType output_type, long long batch, size_t* work_size,
    hipDataType execution_type);

/* Executes a plan of any type. */
HIPFFT_EXPORT hipfftResult hipfftXtExec(hipfftHandle plan, void* input,
                                        void* output, int direction);

/* Entry 0 of `callbacks` is a device function, whose `type` must suit the plan.
 */
HIPFFT_EXPORT hipfftResult hipfftXtSetCallback(hipfftHandle plan,
                                               void** callbacks,
                                               hipfftXtCallbackType type,
                                               void** callback_data);
HIPFFT_EXPORT hipfftResult hipfftXtClearCallback(hipfftHandle plan,
                                                 hipfftXtCallbackType type);

/* The size must be 0. */
HIPFFT_EXPORT hipfftResult hipfftXtSetCallbackSharedSize(
    hipfftHandle plan, hipfftXtCallbackType type, size_t shared_size);

/* Before planning: a callback that is linked into the kernels. It is a function
 * with C linkage, in up to 8 MiB of LLVM bitcode or SPIR-V, which is copied. */
HIPFFT_EXPORT hipfftResult hipfftXtSetJITCallback(
    hipfftHandle plan, const char* symbol_name, const void* bitcode_data,
    size_t bitcode_len_bytes, hipfftXtCallbackType type, void** callback_data);

/* How an array is spread over GPUs: along the batch if there is one, and
 * otherwise along the slowest axis, or if shuffled the next. In the two
 * in-place formats a row of reals is as long as its spectrum. */
typedef enum hipfftXtSubFormat_t {
  HIPFFT_XT_FORMAT_INPUT,
  HIPFFT_XT_FORMAT_OUTPUT,
  HIPFFT_XT_FORMAT_INPLACE,
  HIPFFT_XT_FORMAT_INPLACE_SHUFFLED,
  HIPFFT_XT_FORMAT_1D_INPUT_SHUFFLED,
  HIPFFT_FORMAT_UNDEFINED
} hipfftXtSubFormat;

/* Spreads the plans that are made afterwards. A work size is then an array,
 * with an entry for each GPU. */
HIPFFT_EXPORT hipfftResult hipfftXtSetGPUs(hipfftHandle plan, int count,
                                           int* gpus);

/* An array for such a plan. Freeing null is fine. */
HIPFFT_EXPORT hipfftResult hipfftXtMalloc(hipfftHandle plan,
                                          hipLibXtDesc** desc,
                                          hipfftXtSubFormat format);
HIPFFT_EXPORT hipfftResult hipfftXtFree(hipLibXtDesc* desc);

/* On the host the array is whole, or under MPI this rank's part. On the devices
 * it is a hipLibXtDesc. */
HIPFFT_EXPORT hipfftResult hipfftXtMemcpy(hipfftHandle plan, void* dest,
                                          void* src, hipfftXtCopyType type);

/* These wait for the result. One descriptor twice means in place, which without
 * a batch turns it from one in-place format to the other. */
HIPFFT_EXPORT hipfftResult hipfftXtExecDescriptor(hipfftHandle plan,
                                                  hipLibXtDesc* input,
                                                  hipLibXtDesc* output,
                                                  int direction);
HIPFFT_EXPORT hipfftResult hipfftXtExecDescriptorC2C(hipfftHandle plan,
                                                     hipLibXtDesc* input,
                                                     hipLibXtDesc* output,
                                                     int direction);
HIPFFT_EXPORT hipfftResult hipfftXtExecDescriptorZ2Z(hipfftHandle plan,
                                                     hipLibXtDesc* input,
                                                     hipLibXtDesc* output,
                                                     int direction);
HIPFFT_EXPORT hipfftResult hipfftXtExecDescriptorR2C(hipfftHandle plan,
                                                     hipLibXtDesc* input,
                                                     hipLibXtDesc* output);
HIPFFT_EXPORT hipfftResult hipfftXtExecDescriptorC2R(hipfftHandle plan,
                                                     hipLibXtDesc* input,
                                                     hipLibXtDesc* output);
HIPFFT_EXPORT hipfftResult hipfftXtExecDescriptorD2Z(hipfftHandle plan,
                                                     hipLibXtDesc* input,
                                                     hipLibXtDesc* output);
HIPFFT_EXPORT hipfftResult hipfftXtExecDescriptorZ2D(hipfftHandle plan,
                                                     hipLibXtDesc* input,
                                                     hipLibXtDesc* output);

/* As hipfftSetWorkArea, with one pointer for each GPU. */
HIPFFT_EXPORT hipfftResult hipfftXtSetWorkArea(hipfftHandle plan,
                                               void** work_area);

#ifdef __cplusplus
}
#endif

#endif /* MORPHO_HIPFFT_HIPFFTXT_H_ */
