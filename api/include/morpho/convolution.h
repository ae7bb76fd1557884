// Convolution and correlation. `import morpho;` gives the same names.
//
//   absl::StatusOr<morpho::Convolution> convolution =
//       morpho::Convolution::Create({.shape = {batch, channels, 4096},
//                                    .axes = {2},
//                                    .filter_shape = {1, channels, 4096},
//                                    .mode = morpho::ConvolutionMode::kCausal,
//                                    .domain = morpho::Domain::kReal});
//   convolution->PrepareFilter(filter, spectrum);     // once
//   convolution->Execute(input, spectrum, output);    // often

#ifndef MORPHO_CONVOLUTION_H_
#define MORPHO_CONVOLUTION_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "morpho/fft.h"

namespace morpho {

// Which outputs there are along an axis with n elements of signal and m of
// filter. The first three are SciPy's.
enum class ConvolutionMode {
  // All n + m - 1.
  kFull,
  // The middle n.
  kSame,
  // The |n - m| + 1 in which one of the two covers the other.
  kValid,
  // The first n. For a correlation the last n, which is the adjoint.
  kCausal,
  // The first n of one period, with indices that wrap round.
  kCircular,
};

// A convolution of an array along some of its axes. The other axes are batches.
struct ConvolutionProblem {
  // The shape of the signal, slowest axis first.
  std::vector<int64_t> shape = {};
  // Indices into `shape`, negative from its end. Empty means all.
  std::vector<int> axes = {};
  // Along each other axis it is 1, for one filter, or the signal's length, for
  // one each; or any length if the signal has 1, which then meets them all.
  // Empty means one filter as long as the period, or else the signal.
  std::vector<int64_t> filter_shape = {};
  ConvolutionMode mode = ConvolutionMode::kFull;
  // Whether the filter is reversed and conjugated, as by SciPy's correlate.
  bool correlate = false;
  // Of the signal, the filter and the result.
  Precision precision = Precision::kF32;
  Domain domain = Domain::kComplex;
  // Multiplies the result, which is otherwise the plain sum of products.
  double scale = 1;
  // For kCircular, a shape to which the signal is padded; empty for its own.
  std::vector<int64_t> period = {};
  // Whether the output, which must then have the signal's shape, replaces it.
  bool in_place = false;
  // In elements, as in a Layout. Empty means packed.
  std::vector<int64_t> input_strides = {};
  std::vector<int64_t> filter_strides = {};
  std::vector<int64_t> output_strides = {};
  // Of the signal only.
  InputType input_type = InputType::kPrecision;
  Strategy strategy = Strategy::kBalance;
  // Compiles each of PrepareFilter() and Execute() when it is first called.
  bool compile_on_first_use = false;
};

// A convolution, compiled for one device. It is shared and used as a Plan is.
// Of an Execution it takes the stream and the work buffer.
class Convolution {
 public:
  // Plans `problem` for the device that Plan::Create() would.
  static absl::StatusOr<Convolution> Create(const ConvolutionProblem& problem);

  // Declared so that there are no moves, which would leave one empty.
  Convolution(const Convolution&) = default;
  Convolution& operator=(const Convolution&) = default;
  ~Convolution() = default;

  std::vector<int64_t> output_shape() const;

  // The size of the filter's spectrum, whose elements are complex numbers of
  // the computing precision.
  size_t spectrum_bytes() const;

  // The size of a work buffer that serves both calls below; often 0.
  size_t work_bytes() const;

  // Enqueues the transform of `filter` into `spectrum`; both are device memory.
  absl::Status PrepareFilter(const void* filter, void* spectrum,
                             const Execution& execution = {}) const;

  // Enqueues the convolution of `input` into `output`. `spectrum` comes from
  // PrepareFilter() of this object or a copy. For kCircular the caller may fill
  // it instead: it is the packed, unscaled forward transform of the filter at
  // the period, as a Plan gives it, and conjugated for a correlation.
  absl::Status Execute(const void* input, const void* spectrum, void* output,
                       const Execution& execution = {}) const;

  // The passes of Execute(), for people to read.
  std::string Describe() const;

 private:
  struct State;

  explicit Convolution(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

}  // namespace morpho

#endif  // MORPHO_CONVOLUTION_H_
