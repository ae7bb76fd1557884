/* The release of rocFFT whose interface Morpho has. */

#ifndef MORPHO_ROCFFT_ROCFFT_VERSION_H_
#define MORPHO_ROCFFT_ROCFFT_VERSION_H_

#define rocfft_version_major 1
#define rocfft_version_minor 0
#define rocfft_version_patch 41
#define rocfft_version_tweak morpho

#endif /* MORPHO_ROCFFT_ROCFFT_VERSION_H_ */
