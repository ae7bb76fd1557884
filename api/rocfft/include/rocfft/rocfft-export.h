/* Marks the functions of librocfft. */

#ifndef MORPHO_ROCFFT_ROCFFT_EXPORT_H_
#define MORPHO_ROCFFT_ROCFFT_EXPORT_H_

#define ROCFFT_EXPORT __attribute__((visibility("default")))

#endif /* MORPHO_ROCFFT_ROCFFT_EXPORT_H_ */
