/* Marks the functions of libhipfft. */

#ifndef MORPHO_HIPFFT_HIPFFT_EXPORT_H_
#define MORPHO_HIPFFT_HIPFFT_EXPORT_H_

#define HIPFFT_EXPORT __attribute__((visibility("default")))

#endif /* MORPHO_HIPFFT_HIPFFT_EXPORT_H_ */
