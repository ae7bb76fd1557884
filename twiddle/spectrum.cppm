// A small host FFT, for the spectra that convolutions need at planning.

module;

#include <complex>
#include <vector>

export module morpho.twiddle.spectrum;

export namespace morpho::twiddle {

// The forward transform of `values`, whose length has only small prime factors.
std::vector<std::complex<double>> Spectrum(
    const std::vector<std::complex<double>>& values);
std::vector<std::complex<long double>> Spectrum(
    const std::vector<std::complex<long double>>& values);

}  // namespace morpho::twiddle
