#include <filesystem>
#include <string>
#include <tuple>

#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

import morpho.plan;
import morpho.runtime.cache.files;
import morpho.runtime.cache.profiles;

namespace morpho::runtime {
namespace {

using ::testing::HasSubstr;

class ProfilesTest : public testing::Test {
 protected:
  ProfilesTest() {
    fitted.weights.launch = fitted.cache_bytes_per_cycle = 12.5;
  }

  const plan::Target target = plan::FindTarget("gfx1100").value();
  plan::Target fitted = target;
};

TEST_F(ProfilesTest, ItIsReadAsAnyEditorSavesIt) {
  const std::string text = ProfileText("Radeon (TM)", fitted);
  for (const std::string& saved :
       {text, "\xef\xbb\xbf" +
                  absl::StrReplaceAll(text, {{"\n", "  # A note\r\n"},
                                             {"launch ", "LAUNCH\t"}})}) {
    EXPECT_EQ(ParseProfile(saved, "Radeon (TM)", target).value(), fitted);
    EXPECT_EQ(ParseProfile(saved, "", target).value(), fitted);
  }
}

TEST_F(ProfilesTest, EachDamageIsNamed) {
  const std::string text = ProfileText("Radeon", fitted);
  for (const auto& [good, bad, cause] :
       {std::tuple("profile 1", "profile 2", "does not begin"),
        {"radeon", "instinct", "it is for"},
        {"launch 12.5\n", "", "lacks launch"},
        {"launch 12.5", "launch nan", "launch must be one number"},
        {"launch 12.5", "launch 0", "launch must be one number"},
        {"launch 12.5", "launch 12,5", "launch must be one number"},
        {"launch 12.5", "useful 1", "comes twice"}})
    EXPECT_THAT(
        ParseProfile(absl::StrReplaceAll(text, {{good, bad}}), "Radeon", target)
            .status()
            .message(),
        HasSubstr(cause));
}

TEST_F(ProfilesTest, ACardFindsItsOwnAndReportsABadOneOnce) {
  setenv("XDG_CONFIG_HOME", testing::TempDir().c_str(), /*replace=*/1);
  const std::string path = ProfilePath("../Radeon", target);
  EXPECT_THAT(path, testing::EndsWith("morpho/gfx1100-48----radeon.profile"));
  std::filesystem::create_directories(
      std::filesystem::path(path).parent_path());
  testing::internal::CaptureStderr();
  EXPECT_EQ(WithProfile("../Radeon", target), target);
  ASSERT_TRUE(ReplaceFile(path, {ProfileText("../Radeon", fitted)}).ok());
  fitted.profile = path;
  EXPECT_EQ(WithProfile("../Radeon", target), fitted);
  EXPECT_EQ(WithProfile("Another", target), target);
  ASSERT_TRUE(ReplaceFile(path, {"nonsense"}).ok());
  for (int turn = 0; turn < 2; ++turn)
    EXPECT_EQ(WithProfile("../Radeon", target), target);
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::MatchesRegex(
                  "morpho: the profile [^\n]* is passed over: [^\n]*\n"));
}

}  // namespace
}  // namespace morpho::runtime
