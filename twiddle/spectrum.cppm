// A small host FFT, for the spectra that convolutions need at planning.

module;

#include <complex>
#include <vector>

export module morpho.twiddle.spectrum;

export namespace morpho::twiddle {

// The forward transform of `values`, whose length has only small prime factors.
// A long one uses all cores, and its bits do not depend on their number.
std::vector<std::complex<double>> Spectrum(
    std::vector<std::complex<double>> values);
std::vector<std::complex<long double>> Spectrum(
    std::vector<std::complex<long double>> values);

}  // namespace morpho::twiddle
