// The non-uniform FFT. `import morpho;` gives the same names.
//
//   absl::StatusOr<morpho::Nufft> nufft =
//       morpho::Nufft::Create({.type = 1, .modes = {320, 320}, .tolerance =
//       1e-4});
//   nufft->SetPoints({count, {x, y}});
//   nufft->Execute(samples, image);

#ifndef MORPHO_NUFFT_H_
#define MORPHO_NUFFT_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "morpho/fft.h"

namespace morpho {

// With s the sign, the points x of period 2 pi, and whole modes k:
//
//   type 1   f[k] = sum over j of c[j] exp(i s k . x[j])
//   type 2   c[j] = sum over k of f[k] exp(i s k . x[j])
//   type 3   f[k] = sum over j of c[j] exp(i s t[k] . x[j]), for any points
//                   and targets t
//
// Arrays are packed in row-major order, with the batch first.
struct NufftProblem {
  int type = 1;
  // How many each of 1 to 3 axes has, from -(count / 2) on. For type 3 only the
  // number of axes matters.
  std::vector<int64_t> modes = {};
  int64_t batch = 1;
  // 1 or -1. 0 means -1 for type 2, and otherwise 1.
  int sign = 0;
  // About the relative L2 error: at least 1e-6 in kF32, and 1e-14 in kF64.
  double tolerance = 1e-6;
  Precision precision = Precision::kF32;
  // Whether coordinates are doubles even in kF32.
  bool double_points = false;
  // That of c. If it is real, that is the real part of a result, and the work
  // is about half.
  Domain domain = Domain::kComplex;
  // Whether the modes run 0, 1, ..., -1 instead.
  bool fft_order = false;
  // The least cells of its grid for each mode, from 1.25 to 3; 0 for the
  // fastest.
  double oversampling = 0;
};

// Fewer than 2^31 points.
struct Points {
  int64_t count = 0;
  // For each axis, an array in device memory.
  std::vector<const void*> coordinates = {};
};

// A non-uniform transform on one device. Its results repeat bit for bit. Any
// number of threads may execute it, but none while its points are set.
class Nufft {
 public:
  // Checks `problem`, for the device that Plan::Create() would take.
  static absl::StatusOr<Nufft> Create(const NufftProblem& problem);

  Nufft(Nufft&&) noexcept;
  Nufft& operator=(Nufft&&) noexcept;
  ~Nufft();

  // Sorts `points`, and for type 3 `targets`, on a hipStream_t, and waits for
  // that. It keeps no pointer to them. After an error it has no points.
  absl::Status SetPoints(const Points& points, const Points& targets = {},
                         void* stream = nullptr);

  // The size of the work buffer, for the present points.
  size_t work_bytes() const;

  // These enqueue the transform, and its adjoint: from the results to the data,
  // with the other sign. That one is compiled at its first call. Of an
  // Execution the first takes the stream and the work buffer.
  absl::Status Execute(const void* input, void* output,
                       const Execution& execution = {}) const;
  absl::Status ExecuteAdjoint(const void* input, void* output,
                              void* stream = nullptr) const;

  // The passes of an execution, for people to read.
  std::string Describe() const;

 private:
  struct State;

  explicit Nufft(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace morpho

#endif  // MORPHO_NUFFT_H_
