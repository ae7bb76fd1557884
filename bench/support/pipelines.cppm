// The fused operations as a user of the vendor's library has to run them: its
// transforms, with plain kernels between. Those move up to 16 bytes a thread,
// know their sizes, and work in place where they can; zero padding is written
// once, outside the timing.
module;

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"

export module morpho.bench.support.pipelines;

import morpho.runtime;

export namespace morpho::bench {

// Steps on the default stream, and the memory between them.
class Pipeline {
 public:
  // Each operation below goes from `input` to `output`, which are packed.
  Pipeline(runtime::Device& device, const void* input, void* output)
      : device_(device), input_(input), output_(output) {}

  // `batch` complex f32 rows, with one filter.
  absl::Status ConvolveCircularly(int64_t batch, int64_t length,
                                  const void* filter);

  // The real f32 `problem`, of shape {batch, channels, length} or {batch, rows,
  // columns}, with its convolved axes padded to `padded`. It keeps the first
  // outputs, `kept` along each.
  absl::Status ConvolveLinearly(const ConvolutionProblem& problem,
                                int64_t padded, int64_t kept,
                                const void* filter);

  absl::Status TakeSpectrogram(int64_t frames,
                               const std::vector<double>& window, int64_t hop);

  // r2c f32 of `batch` squares, keeping `modes` along the last axis.
  absl::Status KeepModes(int64_t batch, int64_t side, int64_t modes);

  // DCT-II by Makhoul's method, of `batch` f32 rows or f64 squares.
  absl::Status TakeRowCosines(int64_t batch, int64_t length);
  absl::Status TakeSquareCosines(int64_t batch, int64_t side);

  // Enqueues what has been added.
  absl::Status Run() const;

 private:
  absl::StatusOr<void*> Allocate(int64_t bytes);
  template <typename Number>
  absl::StatusOr<void*> Store(const std::vector<Number>& numbers);
  absl::StatusOr<void*> SpectrumOf(const Problem& problem, const void* filter,
                                   int64_t elements);
  absl::Status AddTransform(const Problem& problem, const void* from, void* to);
  absl::Status AddKernel(std::string_view body, int64_t count, const void* from,
                         void* to, const void* table = nullptr);
  absl::Status AddProduct(void* data, int64_t count, const void* spectrum,
                          int64_t period);

  runtime::Device& device_;
  const void* input_;
  void* output_;
  std::vector<runtime::Memory> memory_;
  std::vector<std::function<absl::Status()>> steps_;
};

}  // namespace morpho::bench
