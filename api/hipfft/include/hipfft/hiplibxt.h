/* The arrays of a hipFFT transform that spans several GPUs. */

#ifndef MORPHO_HIPFFT_HIPLIBXT_H_
#define MORPHO_HIPFFT_HIPLIBXT_H_

#include <stddef.h>

#define MAX_HIP_DESCRIPTOR_GPUS 64

typedef enum hipfftXtCopyType_t {
  HIPFFT_COPY_HOST_TO_DEVICE,
  HIPFFT_COPY_DEVICE_TO_HOST,
  HIPFFT_COPY_DEVICE_TO_DEVICE,
  HIPFFT_COPY_UNDEFINED
} hipfftXtCopyType;

typedef enum hiplibFormat_t {
  HIPLIB_FORMAT_HIPFFT,
  HIPLIB_FORMAT_UNDEFINED
} hiplibFormat;

/* For each GPU, its ordinal, its buffer, and the buffer's size in bytes. */
typedef struct hipXtDesc_t {
  int version;
  int nGPUs;
  int GPUs[MAX_HIP_DESCRIPTOR_GPUS];
  void* data[MAX_HIP_DESCRIPTOR_GPUS];
  size_t size[MAX_HIP_DESCRIPTOR_GPUS];
  void* hipXtState;
} hipXtDesc;

/* `subFormat` is a hipfftXtSubFormat. */
typedef struct hipLibXtDesc_t {
  int version;
  hipXtDesc* descriptor;
  hiplibFormat library;
  int subFormat;
  void* libDescriptor;
} hipLibXtDesc;

#endif /* MORPHO_HIPFFT_HIPLIBXT_H_ */
