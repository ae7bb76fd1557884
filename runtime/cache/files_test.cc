#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tools/status_matchers.h"

import morpho.base.parallel;
import morpho.runtime.cache.disk_cache;
import morpho.runtime.cache.files;
import morpho.runtime.cache.kernel_cache;

namespace morpho::runtime {
namespace {

namespace fs = std::filesystem;

class FilesTest : public testing::Test {
 protected:
  void SetUp() override { fs::create_directories(directory); }
  void TearDown() override { fs::remove_all(directory); }

  std::vector<fs::path> Files() const {
    std::vector<fs::path> files;
    for (const fs::directory_entry& entry :
         fs::recursive_directory_iterator(directory)) {
      if (entry.is_regular_file()) files.push_back(entry.path());
    }
    return files;
  }

  const fs::path directory = fs::path(testing::TempDir()) / "files";
};

TEST_F(FilesTest, ReplacingFollowsLinksAndLeavesNoDraft) {
  ABSL_ASSERT_OK(ReplaceFile(directory / "real", {"old"}));
  fs::create_symlink("real", directory / "link");
  ABSL_ASSERT_OK(ReplaceFile(directory / "link", {"n", "ew"}));
  EXPECT_EQ(ReadFile(directory / "real", 3).value(), "new");
  EXPECT_EQ(Files().size(), 2);
}

TEST_F(FilesTest, ErrorsNameThePathAndTheCause) {
  MORPHO_EXPECT_ERROR(ReadFile(directory / "absent", 9),
                      "absent: No such file");
  MORPHO_EXPECT_ERROR(ReadFile("/dev/zero", 9), "larger than the limit");
  MORPHO_EXPECT_ERROR(ReplaceFile("/dev/full", {"x"}), "No space");
}

using DiskCacheTest = FilesTest;

TEST_F(DiskCacheTest, KeepsValuesPrivately) {
  const DiskCache cache(directory);
  ABSL_ASSERT_OK(cache.Put("key", "value"));
  EXPECT_EQ(cache.Get("key"), "value");
  EXPECT_EQ(cache.Get("other"), std::nullopt);
  EXPECT_EQ(
      fs::status(Files().front().parent_path().parent_path()).permissions(),
      fs::perms::owner_all);
}

TEST_F(DiskCacheTest, AnyDamageIsAMiss) {
  const DiskCache cache(directory);
  ABSL_ASSERT_OK(cache.Put("key", "value"));
  const fs::path path = Files().front();
  const std::string whole = ReadFile(path, 999).value();
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] ^= 1;
    for (const std::string& damaged : {changed, whole.substr(0, at)}) {
      ABSL_ASSERT_OK(ReplaceFile(path, {damaged}));
      EXPECT_EQ(cache.Get("key"), std::nullopt) << at;
    }
  }
}

TEST_F(DiskCacheTest, AnArchiveOfVersionOneOpensWholeOrNotAtAll) {
  const DiskCache cache(directory);
  const std::string archive =
      "morpho-kernel-cache 1 1\nmorpho-kernel 1 0000000004 0000000005 "
      "e3069283\n123456789";
  for (size_t size = 0; size < archive.size(); ++size) {
    EXPECT_FALSE(cache.Import(archive.substr(0, size)).ok()) << size;
  }
  EXPECT_EQ(cache.Get("1234"), std::nullopt);
  EXPECT_EQ(cache.Import(archive).value(), 1);
  EXPECT_EQ(cache.Get("1234"), "56789");
  EXPECT_EQ(cache.Export(), archive);
}

TEST_F(DiskCacheTest, StaysWithinItsSize) {
  const DiskCache cache(directory, /*most_bytes=*/100'000);
  for (int index = 0; index < 500; ++index) {
    ABSL_ASSERT_OK(cache.Put(absl::StrCat(index), std::string(1000, 'x')));
  }
  EXPECT_LE(Files().size(), 100);
  EXPECT_GE(Files().size(), 32);
}

TEST_F(DiskCacheTest, ReadersNeverSeeAPartialWrite) {
  const DiskCache cache(directory);
  const std::string value(100'000, 'x');
  ABSL_ASSERT_OK(cache.Put("key", value));
  ParallelFor(200, [&](int64_t) {
    ABSL_EXPECT_OK(cache.Put("key", value));
    EXPECT_TRUE(cache.Get("key") == value);
  });
}

TEST_F(DiskCacheTest, ProcessesShareADirectoryEvenIfSomeFindItFull) {
  const DiskCache cache(directory);
  const std::string value(10'000, 'x');
  constexpr int kProcesses = 16;
  for (int process = 0; process < kProcesses; ++process) {
    if (fork() != 0) continue;
    const bool full = process % 2 == 1;
    const rlimit small = {100, 100};
    std::signal(SIGXFSZ, SIG_IGN);
    if (full) setrlimit(RLIMIT_FSIZE, &small);
    int wrong = 0;
    for (int key = 0; key < 50; ++key) {
      wrong += cache.Put(absl::StrCat(key), value).ok() == full;
      wrong +=
          cache.Get(absl::StrCat(key)).value_or(full ? value : "") != value;
    }
    _exit(wrong);
  }
  for (int status = 0; wait(&status) > 0;) EXPECT_EQ(status, 0);
  EXPECT_EQ(Files().size(), 50);
}

TEST(KernelCacheTest, MemoryIsBoundedButKeepsWhatWasImported) {
  SetCachePolicy({.uses_disk = false});
  KeepKernel("imported", "value");
  ABSL_ASSERT_OK(ImportKernels(ExportKernels()));
  for (int index = 0; index < 20; ++index)
    KeepKernel(absl::StrCat(index), std::string(kKernelMemoryBytes / 8, 'x'));
  EXPECT_LE(ExportKernels().size(), kKernelMemoryBytes);
  EXPECT_FALSE(FindKernel("0").has_value());
  EXPECT_TRUE(FindKernel("19").has_value());
  EXPECT_EQ(FindKernel("imported"), "value");
}

}  // namespace
}  // namespace morpho::runtime
