// A ROCm that is on no search path, as Spack, conda and pip install it.

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "runtime/gpu/stand_in_hip.h"
#include "tools/status_matchers.h"

import morpho.plan;
import morpho.runtime;

namespace morpho::runtime {
namespace {

namespace fs = std::filesystem;

// The hipRTC on the loader's path is of another version, and counts no
// compiles.
TEST(RunpathTest, HiprtcIsFoundBesideTheLoadedHipUnderAWheelsName) {
  setenv("MORPHO_CACHE_DIR", "off", /*replace=*/1);
  const fs::path wheel = testing::TempDir();
  fs::create_symlink(fs::canonical("runtime/gpu/libamdhip64.so.7"),
                     wheel / "libamdhip64.so");
  fs::create_symlink(fs::canonical("runtime/gpu/libhiprtc.so.7"),
                     wheel / "libhiprtc.so");
  void* const hip = dlopen((wheel / "libamdhip64.so").c_str(), RTLD_LAZY);
  ASSERT_NE(hip, nullptr) << dlerror();
  const auto record = reinterpret_cast<decltype(&stand_in::TheRecord)>(
      dlsym(hip, "_ZN6morpho8stand_in9TheRecordEv"));

  Device& device = *OpenDevice("hip").value();
  const assign::Schedule schedule =
      assign::Assign(plan::MakeProblem({.shape = {8}}).value(), device.target(),
                     assign::Strategy::kBalance)
          .value();
  ABSL_EXPECT_OK(Executable::Create(device, schedule).status());
  EXPECT_EQ(record().compiles, 1);
  // The file's name need not tell the version, so the compiler is asked.
  EXPECT_THAT(device.Versions(),
              testing::ContainsRegex("Clang [0-9]+\\.[0-9]"));
}

}  // namespace
}  // namespace morpho::runtime
