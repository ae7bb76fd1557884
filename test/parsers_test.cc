#include <cstdint>
#include <filesystem>
#include <random>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "morpho/fft.h"
#include "tools/status_matchers.h"

import morpho.api.text.cases;
import morpho.api.text.tuning_file;
import morpho.command.npy;
import morpho.runtime;
import morpho.runtime.cache.cache_format;
import morpho.test.parsers;

namespace morpho::test {
namespace {

TEST(ParsersTest, DamagedSamplesAreReadOrRefusedWithACause) {
  std::mt19937 random(5);
  for (const Parser& parser : Parsers()) {
    ABSL_EXPECT_OK(parser.parse(parser.sample)) << parser.name;
    int refused = 0;
    for (int turn = 0; turn < 3000; ++turn) {
      std::string bytes = parser.sample;
      bytes.replace(random() % bytes.size(), random() % 3, random() % 20,
                    turn % 2 == 0 ? '9' : static_cast<char>(random()));
      refused += parser.parse(bytes).message().empty() ? 0 : 1;
    }
    EXPECT_GT(refused, 1000) << parser.name;
  }
}

// Reading these sparse files whole would take minutes, and more memory than
// there is.
TEST(ParsersTest, OversizedFilesAreRefusedUnread) {
  constexpr int64_t kHuge = int64_t{1} << 40;
  const std::string path = testing::TempDir() + "huge";
  ABSL_ASSERT_OK(runtime::ReplaceFile(path, {}));
  std::filesystem::resize_file(path, kHuge);
  MORPHO_EXPECT_ERROR(api::ReadCases(path), "larger than the limit");
  MORPHO_EXPECT_ERROR(api::TuningTextSoFar(path), "larger than the limit");
  std::filesystem::remove(path);

  const runtime::DiskCache cache(testing::TempDir() + "cache");
  ABSL_ASSERT_OK(cache.Put("key", "value"));
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(cache.directory())) {
    if (entry.is_regular_file()) std::filesystem::resize_file(entry, kHuge);
  }
  EXPECT_FALSE(cache.Get("key").has_value());
  ABSL_EXPECT_OK(cache.Clear());
}

TEST(ParsersTest, SizesThatTheBytesCannotHoldAreRefused) {
  constexpr int64_t kShape[] = {int64_t{1} << 40, int64_t{1} << 40};
  EXPECT_FALSE(command::ParseNpy(command::NpyHeader(kShape, /*single=*/true,
                                                    /*complex=*/true))
                   .ok());
  MORPHO_EXPECT_ERROR(
      runtime::OpenArchive("morpho-kernel-cache 1 2000000000\nmorpho-kernel 1 "
                           "4294967295 4294967295 00000000\n"),
      "cut short");
}

}  // namespace
}  // namespace morpho::test
