module;

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "morpho/fft.h"
#include "morpho/header.h"

module morpho.bench.support.header_kernel;

import morpho.bench.support.plain_kernel;
import morpho.plan;

namespace morpho::bench {
namespace {

constexpr int kLeastThreads = 128;

constexpr std::string_view kKernel = R"(
struct alignas(sizeof(Fft::Complex)) Element { decltype(Fft::Complex::x) x, y; };
constexpr int kUse = %d, kTransforms = %d, kSignal = %d, kSpectrum = %d, kBatch = %d;
extern "C" __global__ __launch_bounds__(kTransforms * Fft::kThreads)
void plain(const Element* __restrict__ in, Element* __restrict__ out, const Element* __restrict__ spectrum) {
  extern __shared__ __attribute__((aligned(16))) char lds[];
  const int thread = threadIdx.x %% Fft::kThreads, own = kTransforms == 1 ? 0 : threadIdx.x / Fft::kThreads;
  // Past the batch a transform repeats the last, as all must reach the barriers.
  const unsigned wanted = blockIdx.x * kTransforms + own, item = wanted < kBatch ? wanted : kBatch - 1;
  in += (unsigned long long)item * (kUse == 1 ? kSpectrum : kSignal);
  out += (unsigned long long)item * (kUse == 0 ? kSpectrum : kSignal);
  Fft::Complex v[Fft::kElements];
#pragma unroll
  for (int i = 0; i < Fft::kElements; ++i) {
    const int index = kUse == 1 ? Fft::SpectrumIndex(thread, i) : Fft::SignalIndex(thread, i);
    if (index >= 0) { const Element e = in[index]; v[i] = {e.x, e.y}; }
  }
  if (kUse != 1) Fft::Forward(v, thread, lds + own * Fft::kLdsBytes);
#pragma unroll
  for (int i = 0; i < Fft::kElements; ++i) {
    const int index = Fft::SpectrumIndex(thread, i);
    if (kUse != 2 || index < 0) continue;
    const Element e = spectrum[index];
    v[i] = {v[i].x * e.x - v[i].y * e.y, v[i].x * e.y + v[i].y * e.x};
  }
  if (kUse != 0) Fft::Inverse(v, thread, lds + own * Fft::kLdsBytes);
#pragma unroll
  for (int i = 0; i < Fft::kElements; ++i) {
    const int index = kUse == 0 ? Fft::SpectrumIndex(thread, i) : Fft::SignalIndex(thread, i);
    if (index >= 0) out[index] = {v[i].x, v[i].y};
  }
})";

// The value that `header` gives its constant `name`.
absl::StatusOr<int> ConstantOf(std::string_view header, std::string_view name) {
  header.remove_prefix(header.find(absl::StrCat(name, " = ")) + name.size() +
                       2);
  int value = 0;
  if (!absl::SimpleAtoi(header.substr(0, header.find_first_of(",;")), &value))
    return absl::InternalError(absl::StrCat("the header has no ", name));
  return value;
}

}  // namespace

absl::StatusOr<std::function<absl::Status()>> HeaderKernel(
    runtime::Device& device, HeaderProblem problem, HeaderUse use,
    int64_t batch, const void* in, void* out, const void* spectrum) {
  if (problem.target.empty()) problem.target = device.target().name;
  MORPHO_ASSIGN_OR_RETURN(const std::string header, EmitHeader(problem));
  MORPHO_ASSIGN_OR_RETURN(const int threads, ConstantOf(header, "kThreads"));
  MORPHO_ASSIGN_OR_RETURN(const int lds_bytes, ConstantOf(header, "kLdsBytes"));
  const int transforms = std::max(
      1, std::min(kLeastThreads / threads,
                  device.target().group_lds_bytes / std::max(lds_bytes, 1)));
  const int64_t points = plan::Product(problem.shape);
  const int64_t row = problem.shape.back();
  return SourceKernel(
      device,
      header + absl::StrFormat(kKernel, static_cast<int>(use), transforms,
                               points,
                               problem.domain == Domain::kReal
                                   ? points / row * (row / 2 + 1)
                                   : points,
                               batch),
      {plan::DivideUp(batch, transforms), transforms * threads,
       transforms * lds_bytes},
      in, out, spectrum);
}

}  // namespace morpho::bench
