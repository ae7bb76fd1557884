// The real hipRTC compiles kernels that use two emitted headers.

#include <fstream>
#include <iterator>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "morpho/fft.h"
#include "morpho/header.h"
#include "tools/status_matchers.h"

import morpho.runtime.gpu.compiler;

namespace morpho {
namespace {

// It filters with each of them in turn, in one piece of LDS.
constexpr std::string_view kKernel = R"(
template <class Fft> __attribute__((device, always_inline)) void Filter(double* numbers, char* lds) {
  const int all = __builtin_amdgcn_workitem_id_x(), thread = all % Fft::kThreads, own = all / Fft::kThreads;
  typename Fft::Complex v[Fft::kElements];
  auto* const signal = (typename Fft::Complex*)numbers + 8192 * own;
  lds += own * Fft::kLdsBytes;
#pragma unroll
  for (int i = 0; i < Fft::kElements; ++i)
    if (Fft::SignalIndex(thread, i) >= 0) v[i] = signal[Fft::SignalIndex(thread, i)];
  Fft::Forward(v, thread, lds);
#pragma unroll
  for (int i = 0; i < Fft::kElements; ++i) v[i].x *= Fft::SpectrumIndex(thread, i);
  Fft::Inverse(v, thread, lds);
#pragma unroll
  for (int i = 0; i < Fft::kElements; ++i)
    if (Fft::SignalIndex(thread, i) >= 0) signal[Fft::SignalIndex(thread, i)] = v[i];
}
extern "C" __attribute__((global, amdgpu_flat_work_group_size(256, 256))) void morpho_kernel0(double* numbers) {
  extern __attribute__((shared, aligned(16))) char lds[];
  Filter<First>(numbers, lds);
  Filter<Second>(numbers + (1 << 20), lds);
})";

void ExpectNoScratch(const std::string& headers, std::string_view target) {
  const auto binary = runtime::Compile(absl::StrCat(headers, kKernel), target);
  ABSL_ASSERT_OK(binary);
  EXPECT_EQ(binary->log, "");
  EXPECT_EQ(runtime::ResourcesOf(*binary, 0, target).value().scratch_bytes, 0)
      << headers.substr(0, headers.find('\n'));
}

std::string Read(const char* path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator(file), {}};
}

TEST(HeaderKernelsTest, TwoHeadersNeedNoScratchMemoryOnAnyFamily) {
  const HeaderProblem pairs[][2] = {
      {{.shape = {4096}, .threads = 256},
       {.shape = {16}, .precision = Precision::kF64, .threads = 1}},
      {{.shape = {257}, .threads = 32},
       {.shape = {32, 40},
        .domain = Domain::kReal,
        .natural = true,
        .threads = 128}}};
  for (const char* target : {"gfx906", "gfx908", "gfx90a", "gfx942", "gfx1030",
                             "gfx1100", "gfx1201"}) {
    for (const auto& pair : pairs) {
      std::string headers;
      for (HeaderProblem problem : pair) {
        problem.target = target;
        problem.name = headers.empty() ? "First" : "Second";
        headers += EmitHeader(problem).value();
      }
      ExpectNoScratch(headers, target);
    }
  }
}

TEST(HeaderKernelsTest, TheBazelRuleMakesTheSameText) {
  const std::string first = Read("test/first_fft.h");
  EXPECT_EQ(first,
            EmitHeader({.shape = {1024}, .target = "gfx942", .name = "First"})
                .value());
  ExpectNoScratch(absl::StrCat(first, first, Read("test/second_fft.h")),
                  "gfx942");
}

TEST(HeaderKernelsTest, TheManualHasTheExampleThatIsCompiled) {
  EXPECT_THAT(Read("docs/headers.md"),
              testing::HasSubstr(Read("docs/examples/low_pass.hip")));
  EXPECT_NE(Read("docs/examples/low_pass.hip"), "");
}

}  // namespace
}  // namespace morpho
