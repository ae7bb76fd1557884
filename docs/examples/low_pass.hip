// Filters 64 signals of 1024 points, each in one workgroup.
#include <hip/hip_runtime.h>

#include <cmath>
#include <cstdio>

#include "fft.h"

__global__ __launch_bounds__(Fft::kThreads) void LowPass(Fft::Complex* signals, int cutoff) {
  __shared__ __attribute__((aligned(16))) char lds[Fft::kLdsBytes];
  const int thread = threadIdx.x;
  Fft::Complex* const signal = signals + 1024 * blockIdx.x;
  Fft::Complex v[Fft::kElements];
#pragma unroll
  for (int i = 0; i < Fft::kElements; ++i) {
    const int n = Fft::SignalIndex(thread, i);
    if (n >= 0) v[i] = signal[n];
  }
  Fft::Forward(v, thread, lds);
#pragma unroll
  for (int i = 0; i < Fft::kElements; ++i) {
    const int k = Fft::SpectrumIndex(thread, i);
    const float gain = k < cutoff || k > 1024 - cutoff ? 1.0f / 1024 : 0;
    v[i] = {gain * v[i].x, gain * v[i].y};
  }
  Fft::Inverse(v, thread, lds);
#pragma unroll
  for (int i = 0; i < Fft::kElements; ++i) {
    const int n = Fft::SignalIndex(thread, i);
    if (n >= 0) signal[n] = v[i];
  }
}

int main() {
  Fft::Complex* signals = nullptr;
  if (hipMallocManaged(&signals, 64 * 1024 * sizeof(*signals)) != hipSuccess) return 1;
  for (int n = 0; n < 64 * 1024; ++n) signals[n] = {n % 2 * 2.0f, 0};
  LowPass<<<64, Fft::kThreads>>>(signals, 100);
  if (hipDeviceSynchronize() != hipSuccess) return 1;
  std::printf("0, 2, 0, 2 became %g, %g\n", signals[0].x, signals[1].x);
  return std::abs(signals[0].x - 1) < 1e-5f ? 0 : 1;
}
