// The ways that ROCm comes to be in a process: from the system, from a wheel,
// late, twice, broken, or beside CUDA. Each test has a process of its own.

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "runtime/gpu/stand_in_hip.h"
#include "tools/status_matchers.h"

import morpho.plan;
import morpho.runtime;

namespace morpho::runtime {
namespace {

namespace fs = std::filesystem;

// Whether `body` passes in a forked child, within a minute.
bool PassesInChild(absl::FunctionRef<void()> body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    body();
    std::fflush(nullptr);
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

absl::Status PlanOn(Device& device, int length = 8) {
  return Executable::Create(
             device,
             assign::Assign(plan::MakeProblem({.shape = {length}}).value(),
                            device.target(), assign::Strategy::kBalance)
                 .value())
      .status();
}

class InstallationsTest : public testing::Test {
 protected:
  InstallationsTest() {
    fs::remove_all(root);
    fs::create_directories(root / "lib");
    setenv("ROCM_PATH", root.c_str(), /*replace=*/1);
    setenv("MORPHO_CACHE_DIR", "off", /*replace=*/1);
    unsetenv("MORPHO_DEVICE");
  }

  // Each copy of a stand-in is a library of its own.
  fs::path Install(const char* stand_in, const fs::path& name) const {
    fs::create_directories((root / name).parent_path());
    fs::copy_file(fs::path("runtime/gpu") / stand_in, root / name);
    return root / name;
  }

  // Loads a HIP as a framework would, which has it under a wheel's name.
  stand_in::Record& Import(const std::string& framework) {
    const fs::path file =
        Install("libamdhip64.so.7", framework + "/libamdhip64.so");
    fs::create_symlink(file, root / framework / "libhiprtc.so");
    hip = dlopen(file.c_str(), RTLD_LAZY);
    return reinterpret_cast<decltype(&stand_in::TheRecord)>(
        dlsym(hip, "_ZN6morpho8stand_in9TheRecordEv"))();
  }

  // Starts the HIP that was imported last.
  int Start() const {
    return reinterpret_cast<int (*)(unsigned)>(dlsym(hip, "hipInit"))(0);
  }

  const fs::path root = fs::path(testing::TempDir()) / "rocm";
  void* hip = nullptr;
};

// The hipRTC on the loader's path is of another version, and counts no
// compiles.
TEST_F(InstallationsTest, HiprtcIsFoundBesideTheLoadedHipUnderAWheelsName) {
  EXPECT_TRUE(PassesInChild([&] {
    const stand_in::Record& record = Import("wheel");
    Device& device = *OpenDevice("hip").value();
    ABSL_EXPECT_OK(PlanOn(device));
    EXPECT_EQ(record.compiles, 1);
    // The file's name need not tell the version, so the compiler is asked.
    EXPECT_THAT(device.Versions(),
                testing::ContainsRegex("Clang [0-9]+\\.[0-9]"));
  }));
}

TEST_F(InstallationsTest, AQuestionThatClangRefusesStopsNoCompile) {
  using Refused = stand_in::Record::Refused;
  for (const Refused refused : {Refused::kUnlessTripleIsGiven, Refused::kAll}) {
    EXPECT_TRUE(PassesInChild([&] {
      Import(std::to_string(static_cast<int>(refused))).refused_chips = refused;
      Device& device = *OpenDevice("hip").value();
      ABSL_EXPECT_OK(PlanOn(device));
      EXPECT_THAT(device.Versions(), testing::ContainsRegex("Clang [0-9]"));
    }));
  }
}

TEST_F(InstallationsTest, AChipThatANewClangLacksIsStillNamed) {
  EXPECT_TRUE(PassesInChild([&] {
    stand_in::Record& record = Import("wheel");
    record.refused_chips = stand_in::Record::Refused::kUnlessTripleIsGiven;
    record.card.architecture = "gfx999";
    MORPHO_EXPECT_ERROR(PlanOn(*OpenDevice("hip").value()),
                        "cannot compile for gfx999");
  }));
}

TEST_F(InstallationsTest, AHipThatComesLateIsUsed) {
  EXPECT_TRUE(PassesInChild([&] {
    EXPECT_TRUE(absl::IsUnavailable(OpenDevice("hip").status()));
    const stand_in::Record& record = Import("pip");
    ABSL_ASSERT_OK(OpenDevice("hip"));
    EXPECT_GT(record.live_objects, 0);
  }));
}

TEST_F(InstallationsTest, OfTwoHipsTheOneThatWasStartedIsUsed) {
  EXPECT_TRUE(PassesInChild([&] {
    Import("idle");
    const stand_in::Record& started = Import("busy");
    ASSERT_EQ(Start(), 0);
    ABSL_ASSERT_OK(OpenDevice("hip"));
    EXPECT_GT(started.live_objects, 0);
  }));
}

TEST_F(InstallationsTest, AGpuThatCannotBeUsedIsNotAnAbsentOne) {
  const auto expect_cause = [](const char* cause) {
    MORPHO_EXPECT_ERROR(DefaultDevice(), cause);
    EXPECT_FALSE(absl::IsUnavailable(DefaultDevice().status()));
  };
  EXPECT_TRUE(PassesInChild([&] {
    stand_in::Record& record = Import("full");
    record.memory_bytes = 0;
    expect_cause("out of memory");
    record.memory_bytes = 1 << 20;
    ABSL_EXPECT_OK(DefaultDevice());
  }));
  EXPECT_TRUE(PassesInChild([&] {
    Import("failing").start_error = 999;
    expect_cause("(error 999)");
  }));
  EXPECT_TRUE(PassesInChild([&] {
    std::ofstream(root / "lib/libamdhip64.so.7") << "not a library";
    expect_cause("libamdhip64.so.7: file too short");
  }));
}

TEST_F(InstallationsTest, AForkedChildGetsAnErrorAndTheParentGoesOn) {
  EXPECT_TRUE(PassesInChild([&] {
    const stand_in::Record& record = Import("wheel");
    Device& device = *DefaultDevice().value();
    Memory memory = device.Allocate(4).value();
    EXPECT_TRUE(PassesInChild([&] {
      MORPHO_EXPECT_ERROR(device.Upload(memory.get(), "abc", 4), "forked");
      MORPHO_EXPECT_ERROR(DefaultDevice(), "forked");
      const int objects = record.live_objects;
      memory = nullptr;
      EXPECT_EQ(record.live_objects, objects);
      ABSL_EXPECT_OK(PlanOn(*OpenDevice("sim").value()));
    }));
    ABSL_EXPECT_OK(device.Upload(memory.get(), "abc", 4));
  }));
}

TEST_F(InstallationsTest, AnIntegratedChipYieldsToACardUnlessHipIsTheProgram) {
  Install("libamdhip64.so.7", "lib/libamdhip64.so.7");
  const auto expect_kind = [](const char* kind) {
    EXPECT_EQ(DefaultDevice().value()->kind(), kind);
  };
  EXPECT_TRUE(PassesInChild([&] { expect_kind("hip"); }));
  const fs::path cuda = Install("libcuda.so.1", "lib/libcuda.so.1");
  EXPECT_TRUE(PassesInChild([&] { expect_kind("cuda"); }));
  EXPECT_TRUE(PassesInChild([&] {
    Import("linked");
    expect_kind("hip");
  }));
  EXPECT_TRUE(PassesInChild([&] {
    dlopen(cuda.c_str(), RTLD_LAZY);
    Import("card").card.integrated = false;
    expect_kind("hip");
  }));
}

}  // namespace
}  // namespace morpho::runtime
