// Ordinary files stand for the device file.

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "absl/status/status.h"
#include "gtest/gtest.h"
#include "tools/status_matchers.h"

import morpho.runtime.gpu.kernel_driver;

namespace morpho::runtime {
namespace {

std::string NewFile(const char* name) {
  const auto path = std::filesystem::canonical(testing::TempDir()) / name;
  std::ofstream(path) << "";
  return path;
}

TEST(KernelDriverTest, AGpuIsAbsentOnlyIfItHasNoFileOrIsHidden) {
  const absl::Status absence = absl::UnavailableError("no library");
  const std::string file = NewFile("there");
  EXPECT_EQ(ExplainAbsence(absence, (file + "not").c_str()), absence);
  setenv("HIP_VISIBLE_DEVICES", "0", /*replace=*/1);
  EXPECT_TRUE(
      absl::IsFailedPrecondition(ExplainAbsence(absence, file.c_str())));
  MORPHO_EXPECT_ERROR(ExplainAbsence(absence, file.c_str()),
                      "no library, although");
  // No rights are denied to root, but this is denied to all.
  MORPHO_EXPECT_ERROR(ExplainAbsence(absence, (file + "/kfd").c_str()),
                      "kfd: Not a directory");
  for (const char* none : {"", "-1"}) {
    setenv("HIP_VISIBLE_DEVICES", none, /*replace=*/1);
    EXPECT_EQ(ExplainAbsence(absence, file.c_str()), absence);
  }
}

// A descriptor that is only a path refuses requests as the driver does a
// child's.
TEST(KernelDriverTest, AFileThatRefusesThisProcessIsInherited) {
  const std::string file = NewFile("opened");
  const int own = open(file.c_str(), O_RDWR);
  EXPECT_FALSE(IsInherited(file.c_str()));
  const int refusing = open(file.c_str(), O_PATH);
  EXPECT_TRUE(IsInherited(file.c_str()));
  close(own);
  close(refusing);
}

}  // namespace
}  // namespace morpho::runtime
