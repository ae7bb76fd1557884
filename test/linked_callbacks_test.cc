// Callbacks that are given as code, with the real hipRTC and a stand-in for
// HIP's runtime, which tells the linker that the chip is gfx942.

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hipfft/hipfftXt.h"
#include "morpho/devices.h"
#include "morpho/fft.h"
#include "rocfft/rocfft.h"
#include "runtime/gpu/stand_in_hip.h"
#include "tools/status_matchers.h"

import morpho.api.translation;
import morpho.plan;
import morpho.rocfft.transform;
import morpho.runtime;
import morpho.runtime.gpu.compiler;
import morpho.runtime.gpu.library;

namespace morpho {
namespace {

// As a user compiles them. $0 and $1 are the elements of the two sides.
constexpr std::string_view kCallbacks = R"(
extern "C" __device__ $0 load($0* data, size_t offset, void* user, void*) {
  return data[offset + ((const int*)user)[offset % 4]];
}
extern "C" __device__ void store($1* data, size_t offset, $1 value, void*, void*) {
  data[offset ^ 1] = value;
})";

std::string BitcodeFor(std::string_view input, std::string_view output) {
  runtime::Library hiprtc = runtime::Library::Open({"libhiprtc.so.6"}).value();
  const auto call = [&](const char* name, auto... arguments) {
    int (*function)(decltype(arguments)...) = nullptr;
    hiprtc.Bind(function, name);
    EXPECT_EQ(function(arguments...), 0) << name;
  };
  void* program = nullptr;
  const char* flags[] = {"--offload-arch=gfx942", "-O3", "-fgpu-rdc"};
  size_t size = 0;
  call("hiprtcCreateProgram", &program,
       absl::Substitute(kCallbacks, input, output).c_str(), "callbacks", 0,
       nullptr, nullptr);
  call("hiprtcCompileProgram", program, 3, flags);
  call("hiprtcGetBitcodeSize", program, &size);
  std::string code(size, '\0');
  call("hiprtcGetBitcode", program, code.data());
  call("hiprtcDestroyProgram", &program);
  return code;
}

class LinkedCallbacksTest : public testing::Test {
 protected:
  LinkedCallbacksTest() {
    setenv("MORPHO_DEVICE", "hip", /*replace=*/1);
    setenv("MORPHO_CACHE_DIR", "off", /*replace=*/1);
  }
  ~LinkedCallbacksTest() override {
    EXPECT_THAT(stand_in::TheRecord().misuses, testing::IsEmpty());
  }

  // Whether the last launch was given `pointer`.
  static bool WasGiven(const void* pointer) {
    return testing::Value(
        stand_in::TheRecord().launches.back().parameters,
        testing::Contains(std::string(reinterpret_cast<const char*>(&pointer),
                                      sizeof(pointer))));
  }

  const std::string code = BitcodeFor("float2", "float2");
};

TEST_F(LinkedCallbacksTest, BitcodeIsInlinedAndNeedsNoScratchMemory) {
  const plan::Target target = plan::FindTarget("gfx942").value();
  const struct {
    int type;
    int precision;
    size_t length;
    std::string_view input, output;
  } cases[] = {{0, 0, 4096, "float2", "float2"},
               {1, 1, 1 << 16, "double2", "double2"},
               {2, 2, 256, "_Float16", "__half2"},
               {2, 0, 1000, "float", "float2"},
               {3, 1, 127, "double2", "double"}};
  for (const auto& [type, precision, length, input, output] : cases) {
    const std::string both = BitcodeFor(input, output);
    const Problem problem =
        rocfft::ProblemOf({.placement = rocfft_placement_notinplace,
                           .type = type,
                           .precision = precision,
                           .lengths = {length},
                           .batch = 1024,
                           .input = {.callback = {"load", both}},
                           .output = {.callback = {"store", both}}});
    const assign::Plan plan = assign::Assign(api::Canonical(problem).value(),
                                             target, assign::Strategy::kBalance)
                                  .value();
    const auto binary =
        runtime::Compile(runtime::SourceOf(plan, target), target.name);
    ABSL_ASSERT_OK(binary);
    EXPECT_THAT(binary->code, testing::Not(testing::HasSubstr("store")));
    for (int index = 0; index < std::ssize(assign::KernelsOf(plan)); ++index)
      EXPECT_EQ(runtime::ResourcesOf(*binary, index, target.name)
                    .value()
                    .scratch_bytes,
                0)
          << length;
  }
}

TEST_F(LinkedCallbacksTest, WhatDoesNotLinkGivesItsCause) {
  const auto create = [](const std::string& name, const std::string& given) {
    return Plan::Create(rocfft::ProblemOf(
        {.lengths = {64}, .input = {.callback = {name, given}}}));
  };
  MORPHO_EXPECT_ERROR(create("load", code.substr(0, code.size() / 8 * 4)),
                      "damaged");
  MORPHO_EXPECT_ERROR(create("absent", code), "does not define");
  MORPHO_EXPECT_ERROR(create("load", code.substr(1)),
                      "neither LLVM bitcode nor SPIR-V");
  MORPHO_EXPECT_ERROR(create("absent", stand_in::kSpirvMagic + code),
                      "does not define");
  ABSL_EXPECT_OK(create("load", code));
}

TEST_F(LinkedCallbacksTest, SpirvIsLinkedOnlyWithSpirv) {
  const std::string spirv = stand_in::kSpirvMagic + code;
  const auto create = [&](const std::string& store) {
    return Plan::Create(
        rocfft::ProblemOf({.lengths = {64},
                           .input = {.callback = {"load", spirv}},
                           .output = {.callback = {"store", store}}}));
  };
  ABSL_EXPECT_OK(create(spirv));
  MORPHO_EXPECT_ERROR(create(code), "give both in one form");
}

TEST_F(LinkedCallbacksTest, ThroughRocfft) {
  const std::shared_ptr<void> memory = AllocateMemory(1024).value();
  void* data = memory.get();
  void* user = static_cast<char*>(memory.get()) + 512;
  const size_t length = 64;
  rocfft_plan_description description = nullptr;
  rocfft_execution_info info = nullptr;
  rocfft_plan plan = nullptr;
  rocfft_plan_description_create(&description);
  rocfft_execution_info_create(&info);
  for (const size_t bytes : {size_t{400}, code.size()}) {
    rocfft_plan_description_set_store_callback(description, "store",
                                               code.data(), bytes, 0);
    EXPECT_EQ(
        rocfft_plan_create(&plan, rocfft_placement_inplace,
                           rocfft_transform_type_complex_forward,
                           rocfft_precision_single, 1, &length, 1, description),
        bytes == code.size() ? rocfft_status_success : rocfft_status_failure);
  }
  rocfft_execution_info_set_store_callback_data(info, &user, 1);
  ASSERT_EQ(rocfft_execute(plan, &data, nullptr, info), rocfft_status_success);
  EXPECT_TRUE(WasGiven(user));
  rocfft_plan_destroy(plan);
  rocfft_execution_info_destroy(info);
  rocfft_plan_description_destroy(description);
}

TEST_F(LinkedCallbacksTest, ThroughHipfft) {
  const std::shared_ptr<void> memory = AllocateMemory(1024).value();
  void* user = static_cast<char*>(memory.get()) + 512;
  hipfftHandle plan = nullptr;
  hipfftCreate(&plan);
  const auto make = [&](size_t bytes, hipfftType type) {
    EXPECT_EQ(hipfftXtSetJITCallback(plan, "load", code.data(), bytes,
                                     HIPFFT_CB_LD_COMPLEX, &user),
              HIPFFT_SUCCESS);
    return hipfftMakePlan1d(plan, 64, type, 1, nullptr);
  };
  EXPECT_EQ(make(code.size(), HIPFFT_R2C), HIPFFT_INVALID_VALUE);
  EXPECT_NE(make(400, HIPFFT_C2C), HIPFFT_SUCCESS);
  ASSERT_EQ(make(code.size(), HIPFFT_C2C), HIPFFT_SUCCESS);
  ASSERT_EQ(hipfftXtExec(plan, memory.get(), memory.get(), HIPFFT_BACKWARD),
            HIPFFT_SUCCESS);
  EXPECT_TRUE(WasGiven(user));
  hipfftDestroy(plan);
}

}  // namespace
}  // namespace morpho
