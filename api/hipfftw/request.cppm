// What FFTW's planners ask for, as a problem of Morpho's.

module;

#include <array>
#include <vector>

#include "absl/status/statusor.h"
#include "hipfft/hipfftw.h"
#include "morpho/fft.h"

export module morpho.hipfftw.request;

export namespace morpho::hipfftw {

enum class Kind { kComplex, kRealToComplex, kComplexToReal, kRealToReal };

// One array, or the real and the imaginary parts of a split one.
using Planes = std::array<void*, 2>;

// What every planner is told.
struct Request {
  Precision precision;
  Kind kind;
  Planes input;
  Planes output;
  unsigned flags;
  int sign = FFTW_FORWARD;
  // One for each dimension, if it is real to real.
  const fftw_r2r_kind* kinds = nullptr;
  bool split = false;
};

// The dimensions that are transformed, and those that count transforms.
struct Dimensions {
  std::vector<fftw_iodim64> transformed;
  std::vector<fftw_iodim64> loops;
};

// Where the advanced interface puts one side. With the defaults it is packed.
struct Embedding {
  const int* shape = nullptr;
  int stride = 1;
  int distance = 0;
};

// The dimensions of the basic and advanced interfaces, and of the two gurus.
absl::StatusOr<Dimensions> DimensionsOf(const Request& request, int rank,
                                        const int* lengths, int count = 1,
                                        Embedding input = {},
                                        Embedding output = {});
absl::StatusOr<Dimensions> DimensionsOf(const Request& request, int rank,
                                        const fftw_iodim* transformed,
                                        int loop_rank, const fftw_iodim* loops);
absl::StatusOr<Dimensions> DimensionsOf(const Request& request, int rank,
                                        const fftw_iodim64* transformed,
                                        int loop_rank,
                                        const fftw_iodim64* loops);

// It is out of place, and has its loops first.
absl::StatusOr<Problem> ProblemOf(const Request& request,
                                  Dimensions dimensions);

}  // namespace morpho::hipfftw
