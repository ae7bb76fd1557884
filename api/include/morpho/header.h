// An FFT inside your own kernel: a header that needs nothing of Morpho.
//
//   absl::StatusOr<std::string> text = morpho::EmitHeader(
//       {.shape = {1024}, .target = "gfx942", .name = "Fft"});

#ifndef MORPHO_HEADER_H_
#define MORPHO_HEADER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "morpho/fft.h"

namespace morpho {

// One transform, in both directions, that fits a workgroup.
struct HeaderProblem {
  // One to three lengths of at least 2, slowest first.
  std::vector<int64_t> shape = {};
  // Precision::kF32 or kF64.
  Precision precision = Precision::kF32;
  Domain domain = Domain::kComplex;
  // The chip that it is planned for, such as "gfx942". It is right on any whose
  // LDS is large enough.
  std::string target = {};
  // Of the struct. The header also has the namespace morpho_`name`.
  std::string name = "Fft";
  // Whether a thread has the elements of the spectrum at the indices at which
  // it had the signal's. That may cost a trip through LDS.
  bool natural = false;
  // Unless 0: how many threads share a transform, and the most elements that
  // each holds.
  int threads = 0;
  int elements = 0;
};

// Source for hipcc, hipRTC, nvcc and NVRTC, whose comments say how to call it.
// It needs no GPU. If the shape is too large, the error names one that fits.
absl::StatusOr<std::string> EmitHeader(const HeaderProblem& problem);

}  // namespace morpho

#endif  // MORPHO_HEADER_H_
