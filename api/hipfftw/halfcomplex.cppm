// FFTW's halfcomplex and Hartley kinds, as graphs round a real transform X:
//
//   R2HC  Re X[0], ..., Re X[n/2], Im X[(n-1)/2], ..., Im X[1]
//   HC2R  the unscaled inverse of that
//   DHT   Re X[k] - Im X[k], for every k

module;

#include <span>

#include "absl/status/statusor.h"
#include "hipfft/hipfftw.h"
#include "morpho/fft.h"
#include "morpho/graph.h"

export module morpho.hipfftw.halfcomplex;

export namespace morpho::hipfftw {

// Whether `kind` is one of those three, for which no Problem has a basis.
constexpr bool IsHalfcomplexOrHartley(int kind) {
  return kind >= FFTW_R2HC && kind <= FFTW_DHT;
}

// The real-to-real `problem`, but with those of `kinds` in place of its bases.
absl::StatusOr<GraphPlan> PlanHalfcomplex(const Problem& problem,
                                          std::span<const fftw_r2r_kind> kinds);

}  // namespace morpho::hipfftw
