/* The release of hipFFT whose interface Morpho has. */

#ifndef MORPHO_HIPFFT_HIPFFT_VERSION_H_
#define MORPHO_HIPFFT_HIPFFT_VERSION_H_

#define hipfftVersionMajor 1
#define hipfftVersionMinor 0
#define hipfftVersionPatch 27
#define hipfftVersionTweak morpho

#endif /* MORPHO_HIPFFT_HIPFFT_VERSION_H_ */
