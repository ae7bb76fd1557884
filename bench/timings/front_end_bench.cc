// Times one small transform's call on the host, through each of the shared
// libraries.

#include <cstddef>
#include <memory>
#include <vector>

#include "benchmark/benchmark.h"
#include "hipfft/hipfft.h"
#include "morpho/devices.h"
#include "morpho/fft.h"
#include "rocfft/rocfft.h"

namespace morpho::bench {
namespace {

constexpr size_t kLength = 64;

// `call` transforms its argument in place, and says whether it could. The queue
// is drained often, so that a call never waits for room in it.
template <typename Call>
void Time(benchmark::State& state, Call call) {
  constexpr int kBurst = 200;
  std::vector<float> numbers(2 * kLength);
  numbers[0] = 1;
  const std::shared_ptr<void> data = AllocateMemory(8 * kLength).value();
  bool right = CopyToDevice(data.get(), numbers.data(), 8 * kLength).ok() &&
               call(data.get()) &&
               CopyToHost(numbers.data(), data.get(), 8 * kLength).ok() &&
               numbers[2 * kLength - 2] == 1;
  while (state.KeepRunningBatch(kBurst)) {
    for (int turn = 0; turn < kBurst; ++turn) right &= call(data.get());
    state.PauseTiming();
    right &= Synchronize().ok();
    state.ResumeTiming();
  }
  if (!right) state.SkipWithError("a call failed, or its result is wrong");
}

void Native(benchmark::State& state) {
  const Plan plan =
      Plan::Create({.shape = {kLength}, .in_place = true}).value();
  Time(state, [&](void* data) { return plan.Execute(data, data).ok(); });
}
BENCHMARK(Native)->UseRealTime();

void Hipfft(benchmark::State& state) {
  hipfftHandle plan = nullptr;
  hipfftPlan1d(&plan, kLength, HIPFFT_C2C, 1);
  Time(state, [&](void* data) {
    auto* const array = static_cast<hipfftComplex*>(data);
    return hipfftExecC2C(plan, array, array, HIPFFT_FORWARD) == HIPFFT_SUCCESS;
  });
  hipfftDestroy(plan);
}
BENCHMARK(Hipfft)->UseRealTime();

void Rocfft(benchmark::State& state) {
  rocfft_plan plan = nullptr;
  rocfft_plan_create(&plan, rocfft_placement_inplace,
                     rocfft_transform_type_complex_forward,
                     rocfft_precision_single, 1, &kLength, 1, nullptr);
  Time(state, [&](void* data) {
    return rocfft_execute(plan, &data, nullptr, nullptr) ==
           rocfft_status_success;
  });
  rocfft_plan_destroy(plan);
}
BENCHMARK(Rocfft)->UseRealTime();

}  // namespace
}  // namespace morpho::bench

BENCHMARK_MAIN();
