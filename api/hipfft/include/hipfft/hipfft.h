/* hipFFT's interface, as Morpho provides it in libhipfft.so.0. The manual's
 * page on moving from hipFFT lists every difference.
 *
 * Lengths are slowest first, and a real transform halves the last. One handle
 * serves both placements and, if it is complex, both directions. Neither
 * direction normalises. */

#ifndef MORPHO_HIPFFT_HIPFFT_H_
#define MORPHO_HIPFFT_HIPFFT_H_

#include <stddef.h>

#include "hipfft-export.h"
#include "hipfft-version.h"

#if defined(__HIP_PLATFORM_AMD__) || defined(__HIP_PLATFORM_HCC__) || \
    defined(__HIP__)
#include <hip/hip_complex.h>
#include <hip/hip_runtime_api.h>
#include <hip/library_types.h>
#else
/* A program that is not built with HIP gets the few types that are needed. */
typedef struct ihipStream_t* hipStream_t;
typedef struct {
  float x, y;
} hipComplex;
typedef struct {
  double x, y;
} hipDoubleComplex;
typedef enum hipDataType {
  HIP_R_32F = 0,
  HIP_R_64F = 1,
  HIP_R_16F = 2,
  HIP_C_32F = 4,
  HIP_C_64F = 5,
  HIP_C_16F = 6,
  HIP_R_16BF = 14,
  HIP_C_16BF = 15
} hipDataType;
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hipfftHandle_t* hipfftHandle;
typedef float hipfftReal;
typedef double hipfftDoubleReal;
typedef hipComplex hipfftComplex;
typedef hipDoubleComplex hipfftDoubleComplex;

/* The signs of the exponent. */
#define HIPFFT_FORWARD (-1)
#define HIPFFT_BACKWARD 1

typedef enum hipfftResult_t {
  HIPFFT_SUCCESS = 0,
  HIPFFT_INVALID_PLAN = 1,
  HIPFFT_ALLOC_FAILED = 2,
  HIPFFT_INVALID_TYPE = 3,
  HIPFFT_INVALID_VALUE = 4,
  HIPFFT_INTERNAL_ERROR = 5,
  HIPFFT_EXEC_FAILED = 6,
  HIPFFT_SETUP_FAILED = 7,
  HIPFFT_INVALID_SIZE = 8,
  HIPFFT_UNALIGNED_DATA = 9,
  HIPFFT_INCOMPLETE_PARAMETER_LIST = 10,
  HIPFFT_INVALID_DEVICE = 11,
  HIPFFT_PARSE_ERROR = 12,
  HIPFFT_NO_WORKSPACE = 13,
  HIPFFT_NOT_IMPLEMENTED = 14,
  HIPFFT_NOT_SUPPORTED = 16
} hipfftResult;

/* R and C are real and complex in single precision, and D and Z in double. */
typedef enum hipfftType_t {
  HIPFFT_R2C = 0x2a,
  HIPFFT_C2R = 0x2c,
  HIPFFT_C2C = 0x29,
  HIPFFT_D2Z = 0x6a,
  HIPFFT_Z2D = 0x6c,
  HIPFFT_Z2Z = 0x69
} hipfftType;

typedef enum hipfftLibraryPropertyType_t {
  HIPFFT_MAJOR_VERSION,
  HIPFFT_MINOR_VERSION,
  HIPFFT_PATCH_LEVEL
} hipfftLibraryPropertyType;

/* A handle that has no plan yet. Destroying null is fine. */
HIPFFT_EXPORT hipfftResult hipfftCreate(hipfftHandle* plan);
HIPFFT_EXPORT hipfftResult hipfftDestroy(hipfftHandle plan);

/* Plans for the current device. `work_size` may be null.
 *
 * With both embeds null, strides and distances are ignored: arrays are packed,
 * except that in place a row of reals is as long as its spectrum. Otherwise
 * element (x, y, z) of item b is at
 *   b * dist + stride * ((x * embed[1] + y) * embed[2] + z). */
HIPFFT_EXPORT hipfftResult hipfftMakePlan1d(hipfftHandle plan, int nx,
                                            hipfftType type, int batch,
                                            size_t* work_size);
HIPFFT_EXPORT hipfftResult hipfftMakePlan2d(hipfftHandle plan, int nx, int ny,
                                            hipfftType type, size_t* work_size);
HIPFFT_EXPORT hipfftResult hipfftMakePlan3d(hipfftHandle plan, int nx, int ny,
                                            int nz, hipfftType type,
                                            size_t* work_size);
HIPFFT_EXPORT hipfftResult hipfftMakePlanMany(hipfftHandle plan, int rank,
                                              int* n, int* inembed, int istride,
                                              int idist, int* onembed,
                                              int ostride, int odist,
                                              hipfftType type, int batch,
                                              size_t* work_size);
HIPFFT_EXPORT hipfftResult hipfftMakePlanMany64(
    hipfftHandle plan, int rank, long long* n, long long* inembed,
    long long istride, long long idist, long long* onembed, long long ostride,
    long long odist, hipfftType type, long long batch, size_t* work_size);

/* hipfftCreate and one of the above. The handle is stored even if that fails.
 */
HIPFFT_EXPORT hipfftResult hipfftPlan1d(hipfftHandle* plan, int nx,
                                        hipfftType type, int batch);
HIPFFT_EXPORT hipfftResult hipfftPlan2d(hipfftHandle* plan, int nx, int ny,
                                        hipfftType type);
HIPFFT_EXPORT hipfftResult hipfftPlan3d(hipfftHandle* plan, int nx, int ny,
                                        int nz, hipfftType type);
HIPFFT_EXPORT hipfftResult hipfftPlanMany(hipfftHandle* plan, int rank, int* n,
                                          int* inembed, int istride, int idist,
                                          int* onembed, int ostride, int odist,
                                          hipfftType type, int batch);

/* The exact work size of such a plan. `plan` is not changed, and may be null.
 */
HIPFFT_EXPORT hipfftResult hipfftGetSize1d(hipfftHandle plan, int nx,
                                           hipfftType type, int batch,
                                           size_t* work_size);
HIPFFT_EXPORT hipfftResult hipfftGetSize2d(hipfftHandle plan, int nx, int ny,
                                           hipfftType type, size_t* work_size);
HIPFFT_EXPORT hipfftResult hipfftGetSize3d(hipfftHandle plan, int nx, int ny,
                                           int nz, hipfftType type,
                                           size_t* work_size);
HIPFFT_EXPORT hipfftResult hipfftGetSizeMany(hipfftHandle plan, int rank,
                                             int* n, int* inembed, int istride,
                                             int idist, int* onembed,
                                             int ostride, int odist,
                                             hipfftType type, int batch,
                                             size_t* work_size);
HIPFFT_EXPORT hipfftResult hipfftGetSizeMany64(
    hipfftHandle plan, int rank, long long* n, long long* inembed,
    long long istride, long long idist, long long* onembed, long long ostride,
    long long odist, hipfftType type, long long batch, size_t* work_size);
HIPFFT_EXPORT hipfftResult hipfftEstimate1d(int nx, hipfftType type, int batch,
                                            size_t* work_size);
HIPFFT_EXPORT hipfftResult hipfftEstimate2d(int nx, int ny, hipfftType type,
                                            size_t* work_size);
HIPFFT_EXPORT hipfftResult hipfftEstimate3d(int nx, int ny, int nz,
                                            hipfftType type, size_t* work_size);
HIPFFT_EXPORT hipfftResult hipfftEstimateMany(int rank, int* n, int* inembed,
                                              int istride, int idist,
                                              int* onembed, int ostride,
                                              int odist, hipfftType type,
                                              int batch, size_t* work_size);

/* The most that any placement of the plan needs. */
HIPFFT_EXPORT hipfftResult hipfftGetSize(hipfftHandle plan, size_t* work_size);

/* These two apply to the plans that are made afterwards. The scale multiplies
 * the result. Unless told not to, planning allocates the work area. */
HIPFFT_EXPORT hipfftResult hipfftExtPlanScaleFactor(hipfftHandle plan,
                                                    double scale_factor);
HIPFFT_EXPORT hipfftResult hipfftSetAutoAllocation(hipfftHandle plan,
                                                   int auto_allocate);

/* Replaces the work area. With none, each execution finds its own. */
HIPFFT_EXPORT hipfftResult hipfftSetWorkArea(hipfftHandle plan,
                                             void* work_area);

HIPFFT_EXPORT hipfftResult hipfftSetStream(hipfftHandle plan,
                                           hipStream_t stream);

/* Enqueues the transform; equal pointers mean in place. The first call for a
 * placement compiles its kernels. */
HIPFFT_EXPORT hipfftResult hipfftExecC2C(hipfftHandle plan,
                                         hipfftComplex* idata,
                                         hipfftComplex* odata, int direction);
HIPFFT_EXPORT hipfftResult hipfftExecR2C(hipfftHandle plan, hipfftReal* idata,
                                         hipfftComplex* odata);
HIPFFT_EXPORT hipfftResult hipfftExecC2R(hipfftHandle plan,
                                         hipfftComplex* idata,
                                         hipfftReal* odata);
HIPFFT_EXPORT hipfftResult hipfftExecZ2Z(hipfftHandle plan,
                                         hipfftDoubleComplex* idata,
                                         hipfftDoubleComplex* odata,
                                         int direction);
HIPFFT_EXPORT hipfftResult hipfftExecD2Z(hipfftHandle plan,
                                         hipfftDoubleReal* idata,
                                         hipfftDoubleComplex* odata);
HIPFFT_EXPORT hipfftResult hipfftExecZ2D(hipfftHandle plan,
                                         hipfftDoubleComplex* idata,
                                         hipfftDoubleReal* odata);

/* rocFFT's version, as 10000 * major + 100 * minor + patch, or one of its
 * parts. */
HIPFFT_EXPORT hipfftResult hipfftGetVersion(int* version);
HIPFFT_EXPORT hipfftResult hipfftGetProperty(hipfftLibraryPropertyType type,
                                             int* value);

#ifdef __cplusplus
}
#endif

#endif /* MORPHO_HIPFFT_HIPFFT_H_ */
