// What only a real GPU can show: graphs, streams, callbacks as device code, and
// exit. Each test is skipped unless MORPHO_DEVICE names one.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/str_format.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "morpho/convolution.h"
#include "morpho/devices.h"
#include "morpho/fft.h"
#include "tools/status_matchers.h"

import morpho.runtime;
import morpho.runtime.gpu.compiler;
import morpho.runtime.gpu.driver;
import morpho.runtime.gpu.library;
import morpho.test.trial;

namespace morpho::test {
namespace {

using Floats = std::vector<float>;

Floats Noise(int64_t count) {
  Floats numbers(count);
  for (int64_t index = 0; index < count; ++index)
    numbers[index] = static_cast<float>(index * index % 1009 - 504);
  return numbers;
}

double Distance(const Floats& actual, const Floats& expected) {
  double wrong = 0;
  double all = 0;
  for (size_t index = 0; index < expected.size(); ++index) {
    wrong += std::pow(actual[index] - expected[index], 2);
    all += std::pow(expected[index], 2);
  }
  return std::sqrt(wrong / all);
}

class GpuTest : public testing::Test {
 protected:
  void SetUp() override {
    if (Gpu() == nullptr) GTEST_SKIP() << "MORPHO_DEVICE names no GPU";
    amd = Gpu()->kind() == "hip";
    driver = runtime::Driver::Get(amd ? runtime::Vendor::kAmd
                                      : runtime::Vendor::kNvidia)
                 .value();
    ABSL_ASSERT_OK(driver->Switch(driver->CurrentContext().value()).status());
  }

  // Calls a function of the vendor's that Morpho itself has no use for.
  template <typename... Types>
  void Call(const char* hip, const char* cuda, Types... arguments) const {
    runtime::Library library = driver->library;
    int (*function)(Types...) = nullptr;
    library.Bind(function, amd ? hip : cuda);
    ASSERT_EQ(function(arguments...), 0) << (amd ? hip : cuda);
  }

  // What `enqueue` puts on `stream`, as a graph that is ready to launch.
  template <typename Enqueue>
  runtime::Replay Capture(void* stream, Enqueue enqueue) const {
    return Gpu()
        ->CaptureGraph(stream,
                       [&] {
                         enqueue();
                         return absl::OkStatus();
                       })
        .value();
  }

  static runtime::Memory Upload(const Floats& numbers) {
    runtime::Memory memory = Gpu()->Allocate(4 * numbers.size()).value();
    ABSL_EXPECT_OK(
        Gpu()->Upload(memory.get(), numbers.data(), 4 * numbers.size()));
    return memory;
  }

  static Floats Download(const runtime::Memory& memory, int64_t count,
                         void* stream = nullptr) {
    Floats numbers(count);
    ABSL_EXPECT_OK(Gpu()->Synchronize(stream));
    ABSL_EXPECT_OK(Gpu()->Download(numbers.data(), memory.get(), 4 * count));
    return numbers;
  }

  // The first `count` numbers of the plain transform of `input`.
  static Floats Transformed(const Problem& problem, const Floats& input,
                            int64_t count) {
    const runtime::Memory from = Upload(input);
    const runtime::Memory to = Upload(Floats(count));
    const Plan plan = Plan::Create(problem).value();
    void* const output = problem.in_place ? from.get() : to.get();
    ABSL_EXPECT_OK(plan.Execute(from.get(), output));
    return Download(problem.in_place ? from : to, count);
  }

  bool amd = false;
  const runtime::Driver* driver = nullptr;
};

// One pass, passes through the cache, and a prime that takes three.
constexpr int64_t kLengths[] = {131, 65536, 100003};

Problem BatchOf(int64_t length) {
  return {.shape = {(16 << 20) / length, length}, .axes = {1}};
}

int64_t NumbersOf(const Problem& problem) {
  return 2 * problem.shape[0] * problem.shape[1];
}

TEST_F(GpuTest, APlanMadeAndFirstRunDuringACaptureReplays) {
  for (const int64_t length : kLengths) {
    const Problem problem = BatchOf(length);
    const Floats input = Noise(NumbersOf(problem));
    const runtime::Memory from = Upload(input);
    const runtime::Memory to = Upload(input);
    const runtime::Handle stream = Gpu()->CreateStream().value();
    std::optional<Plan> plan;
    const runtime::Replay graph = Capture(stream.get(), [&] {
      ABSL_EXPECT_OK(
          plan.emplace(Plan::Create(problem).value())
              .Execute(from.get(), to.get(), {.stream = stream.get()}));
      ABSL_EXPECT_OK(Plan::Create({.shape = {137}}).status());
    });
    EXPECT_TRUE(Download(to, std::ssize(input), stream.get()) == input);
    const Floats expected = Transformed(problem, input, std::ssize(input));
    for (int replay = 0; replay < 3; ++replay) {
      ABSL_ASSERT_OK(Gpu()->Copy(to.get(), from.get(), 4 * std::ssize(input),
                                 stream.get()));
      ABSL_ASSERT_OK(graph(stream.get()));
      EXPECT_TRUE(Download(to, std::ssize(input), stream.get()) == expected)
          << length;
    }
  }
}

TEST_F(GpuTest, ACapturedConvolutionFollowsItsFilter) {
  for (const int64_t length : kLengths) {
    const Convolution convolution =
        Convolution::Create({.shape = {3, length},
                             .axes = {1},
                             .mode = ConvolutionMode::kCausal,
                             .domain = Domain::kReal})
            .value();
    const Floats input = Noise(3 * length);
    const runtime::Memory from = Upload(input);
    const runtime::Memory to = Upload(input);
    const runtime::Memory filter = Upload(Floats(length));
    const runtime::Memory spectrum =
        Gpu()->Allocate(convolution.spectrum_bytes()).value();
    const runtime::Handle stream = Gpu()->CreateStream().value();
    const runtime::Replay graph = Capture(stream.get(), [&] {
      ABSL_EXPECT_OK(convolution.PrepareFilter(filter.get(), spectrum.get(),
                                               {.stream = stream.get()}));
      ABSL_EXPECT_OK(convolution.Execute(from.get(), spectrum.get(), to.get(),
                                         {.stream = stream.get()}));
    });
    for (const int delay : {1, 50}) {
      Floats impulse(length);
      impulse[delay] = 1;
      ABSL_ASSERT_OK(Gpu()->Upload(filter.get(), impulse.data(), 4 * length));
      ABSL_ASSERT_OK(graph(stream.get()));
      Floats delayed(input.size());
      for (int64_t index = 0; index < std::ssize(input); ++index)
        delayed[index] = index % length < delay ? 0 : input[index - delay];
      EXPECT_LT(
          Distance(Download(to, std::ssize(input), stream.get()), delayed),
          1e-6)
          << length;
    }
  }
}

TEST_F(GpuTest, ThreadsRunOnePlanOnTheirOwnStreamsWithTheSameBits) {
  for (const int64_t length : kLengths) {
    const Problem problem = BatchOf(length);
    const Floats input = Noise(NumbersOf(problem));
    const Plan plan = Plan::Create(problem).value();
    const Floats expected = Transformed(problem, input, std::ssize(input));
    const runtime::Memory from = Upload(input);
    std::vector<std::jthread> threads;
    while (threads.size() < 8) {
      threads.emplace_back([&] {
        const runtime::Context before =
            driver->Switch(driver->CurrentContext().value()).value();
        ABSL_EXPECT_OK(driver->Switch(before).status());
        const runtime::Handle stream = Gpu()->CreateStream().value();
        const runtime::Memory to = Upload(input);
        for (int turn = 0; turn < 20; ++turn)
          ABSL_EXPECT_OK(
              plan.Execute(from.get(), to.get(), {.stream = stream.get()}));
        EXPECT_TRUE(Download(to, std::ssize(input), stream.get()) == expected)
            << length;
        EXPECT_TRUE(driver->Switch(before).value() == before);
      });
    }
  }
}

TEST_F(GpuTest, APlanMayBeDestroyedWhileItsWorkRuns) {
  for (const int64_t length : {int64_t{16}, kLengths[1]}) {
    const Problem problem = BatchOf(length);
    const Floats input = Noise(NumbersOf(problem));
    const Floats expected = Transformed(problem, input, std::ssize(input));
    const runtime::Memory from = Upload(input);
    const runtime::Memory to = Upload(input);
    const runtime::Handle stream = Gpu()->CreateStream().value();
    std::optional<Plan> plan = Plan::Create(problem).value();
    for (int turn = 0; turn < 200; ++turn)
      ABSL_EXPECT_OK(
          plan->Execute(from.get(), to.get(), {.stream = stream.get()}));
    plan.reset();
    EXPECT_TRUE(Download(to, std::ssize(input), stream.get()) == expected);
  }
}

// Each turn ends with `finish`, after which a plan and its memory are gone.
void ExpectFreshStarts(absl::FunctionRef<void()> begin,
                       absl::FunctionRef<void()> finish) {
  std::vector<Plan> old;
  for (int turn = 0; turn < 6; ++turn) {
    begin();
    const Plan plan =
        Plan::Create({.shape = {1 << 16}, .in_place = true}).value();
    const std::shared_ptr<void> data = AllocateMemory(8 << 16).value();
    Floats numbers(2 << 16);
    numbers[0] = 3;
    ABSL_ASSERT_OK(CopyToDevice(data.get(), numbers.data(), 8 << 16));
    for (const Plan& each : old)
      MORPHO_EXPECT_ERROR(each.Execute(data.get(), data.get()), "was reset");
    if (turn == 3) old.clear();
    ABSL_ASSERT_OK(plan.Execute(data.get(), data.get()));
    ABSL_ASSERT_OK(CopyToHost(numbers.data(), data.get(), 8 << 16));
    EXPECT_EQ(numbers[2 * 777], 3);
    finish();
    MORPHO_EXPECT_ERROR(plan.Execute(data.get(), data.get()), "was reset");
    old.push_back(plan);
  }
}

TEST_F(GpuTest, SixContextsInARowWork) {
  if (amd) GTEST_SKIP() << "HIP has no contexts";
  void* context = nullptr;
  ExpectFreshStarts([&] { Call("", "cuCtxCreate_v2", &context, 0U, 0); },
                    [&] { Call("", "cuCtxDestroy_v2", context); });
}

// It ends the context that the other tests share, so it has a process of its
// own.
TEST_F(GpuTest, SixResetsInARowWork) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [&] {
    ExpectFreshStarts(
        [] {},
        [&] { Call("hipDeviceReset", "cuDevicePrimaryCtxReset_v2", 0); });
    std::exit(HasFailure() ? 1 : 0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

TEST_F(GpuTest, MemoryLevelsOff) {
  const runtime::Memory data = Upload(Floats(1 << 20));
  const auto free_after = [&](int first) {
    for (int index = first; index < first + 1000; ++index) {
      const int64_t length = 5 + index % 20;
      ABSL_EXPECT_OK(
          Plan::Create(
              {.shape = {4000 + index, length}, .axes = {1}, .in_place = true})
              ->Execute(data.get(), data.get()));
      if (index % 100 == 0)
        EXPECT_FALSE(
            Plan::Create({.shape = {length}, .store_callback = "?"}).ok());
    }
    size_t free = 0;
    size_t all = 0;
    ABSL_EXPECT_OK(Gpu()->Synchronize(nullptr));
    Call("hipMemGetInfo", "cuMemGetInfo_v2", &free, &all);
    return free;
  };
  const size_t level = free_after(0);
  EXPECT_GE(free_after(1000), level);
}

// The callbacks count their calls in `user`, negate what passes, and read an
// array that has another type than the input's own.
constexpr char kLoadReal[] =
    "((float*)user)[offset] += 1; return -((const double*)data)[offset];";
constexpr char kStoreComplex[] =
    "((float*)user)[offset] += 1; ((Complex*)data)[offset] = {-value.x, "
    "-value.y};";
// The same by what only source has.
constexpr char kStoreWithOperators[] = R"(
  ((float*)user)[offset] += (int16_t)M_E - 1;
  const Complex i = {0, 1};
  Complex z = conj(2 * value * i) / (i + 1 - norm(i));
  z *= 0.5;
  ((Complex*)data)[offset] = conj(z) + (1 - (-i * i)) / 3;)";
constexpr char kFunctions[] = R"(
#ifdef __HIP__
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#endif
struct alignas(8) Complex { float x, y; };
__device__ float Load(float* data, unsigned long offset, void* user, void*) { %s }
__device__ void Store(Complex* data, unsigned long offset, Complex value, void* user, void*) { %s }
extern "C" __global__ void Addresses(void** both) { both[0] = (void*)Load; both[1] = (void*)Store; }
)";

class GpuCallbackTest : public GpuTest {
 protected:
  // `functions` are null for callbacks in source form.
  static void ExpectOnceEach(void* const functions[2]) {
    for (const std::vector<int64_t>& shape : {std::vector<int64_t>{99, 1024},
                                              {99, 127},
                                              {70, 1 << 18},
                                              {3, 100003},
                                              {5, 200, 315}}) {
      Problem problem = {.shape = shape, .domain = Domain::kReal};
      int64_t rows = 1;
      for (int axis = 1; axis < std::ssize(shape); ++axis) {
        problem.axes.push_back(axis);
        rows *= shape[axis - 1];
      }
      const Floats input = Noise(rows * shape.back());
      const int64_t bins = rows * (shape.back() / 2 + 1);
      const Floats expected = Transformed(problem, input, 2 * bins);
      const std::vector<double> wide(input.begin(), input.end());
      const runtime::Memory from = Upload(Floats(2 * input.size()));
      ABSL_ASSERT_OK(Gpu()->Upload(from.get(), wide.data(), 8 * wide.size()));
      const runtime::Memory to = Upload(Floats(2 * bins));
      const runtime::Memory loads = Upload(Floats(input.size()));
      const runtime::Memory stores = Upload(Floats(bins));
      if (functions[0] == nullptr) {
        problem.load_callback = kLoadReal;
        problem.store_callback = kStoreWithOperators;
      }
      const Plan plan = Plan::Create(problem).value();
      ABSL_ASSERT_OK(plan.Execute(from.get(), to.get(),
                                  {.load = {functions[0], loads.get()},
                                   .store = {functions[1], stores.get()}}));
      EXPECT_LT(Distance(Download(to, 2 * bins), expected), 5e-7)
          << shape.back();
      EXPECT_TRUE(Download(loads, std::ssize(input)) == Floats(input.size(), 1))
          << shape.back();
      EXPECT_TRUE(Download(stores, bins) == Floats(bins, 1)) << shape.back();
    }
  }
};

TEST_F(GpuCallbackTest, SourceSeesEachElementOnce) {
  void* const none[2] = {};
  ExpectOnceEach(none);
  MORPHO_EXPECT_ERROR(
      Plan::Create({.shape = {8}, .load_callback = "return unknown;"}),
      "unknown");
}

TEST_F(GpuCallbackTest, FunctionsOfAnotherModuleSeeEachElementOnce) {
  const runtime::Binary binary =
      runtime::Compile(absl::StrFormat(kFunctions, kLoadReal, kStoreComplex),
                       Gpu()->target().name)
          .value();
  const runtime::Memory addresses = Upload(Floats(4));
  void* module = nullptr;
  void* kernel = nullptr;
  void* pointer = addresses.get();
  void* parameter = &pointer;
  ASSERT_EQ(driver->load_module(&module, binary.code.data()), 0);
  ASSERT_EQ(driver->get_function(&kernel, module, "Addresses"), 0);
  ASSERT_EQ(
      driver->launch(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, &parameter, nullptr),
      0);
  void* functions[2] = {};
  ABSL_ASSERT_OK(Gpu()->Synchronize(nullptr));
  ABSL_ASSERT_OK(Gpu()->Download(functions, pointer, sizeof(functions)));
  if (amd) {
    ExpectOnceEach(functions);
  } else {
    MORPHO_EXPECT_ERROR(
        Plan::Create({.shape = {2}, .in_place = true})
            ->Execute(pointer, pointer, {.load = {functions[0]}}),
        "outside its own module");
  }
  EXPECT_EQ(driver->unload_module(module), 0);
}

// It is constructed before the driver starts, so it is destroyed after the
// driver's own handlers.
std::optional<Plan> early_plan;

TEST_F(GpuTest, PlansInStaticObjectsExitCleanly) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [] {
    early_plan = Plan::Create({.shape = {100}}).value();
    static const Plan late_plan = Plan::Create({.shape = {256}}).value();
    std::exit(0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace morpho::test
