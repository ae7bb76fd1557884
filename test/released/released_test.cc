// The files that users stored with each release open whole.

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "morpho/fft.h"
#include "tools/status_matchers.h"

import morpho.api.cpp.planning;
import morpho.plan;
import morpho.runtime;
import morpho.runtime.cache.cache_format;

namespace morpho::test {
namespace {

std::string Contents(std::string_view name) {
  return runtime::ReadFile(absl::StrCat("test/released/", name), 1 << 20)
      .value();
}

void ExpectEveryLineIsFollowed(std::string_view name, int lines) {
  const std::vector<api::Tuning> tunings =
      api::ParseTunings(Contents(name)).value();
  EXPECT_EQ(tunings.size(), lines);
  for (const api::Tuning& tuning : tunings) {
    const api::Request& request = tuning.request;
    const assign::Plan plan =
        api::PlanFor(request, plan::FindTarget(tuning.target).value()).value();
    EXPECT_EQ(absl::AsciiStrToLower(absl::StrJoin(assign::RecipeOf(plan), " ")),
              absl::StrJoin(request.recipe, " "))
        << request.origin;
  }
}

TEST(ReleasedTest, EveryLineOfATuningFileIsFollowed) {
  ExpectEveryLineIsFollowed("0.1.0/tuning.txt", 24);
  ExpectEveryLineIsFollowed("0.1.0/contenders.txt", 229);
  ExpectEveryLineIsFollowed("0.1.0/to-rows.txt", 15);
  ExpectEveryLineIsFollowed("33da1e5/tuning.txt", 14);
  ExpectEveryLineIsFollowed("33da1e5/pipelined.txt", 6);
}

TEST(ReleasedTest, AKernelArchiveComesBackAsItWent) {
  for (const auto& [release, count] : {std::pair("0.1.0", 2), {"33da1e5", 5}}) {
    const std::string archive =
        Contents(absl::StrCat(release, "/kernels.archive"));
    const runtime::DiskCache cache(testing::TempDir() + release);
    EXPECT_EQ(cache.Import(archive).value(), count);
    ABSL_ASSERT_OK(runtime::ImportKernels(archive));
    const auto entries = runtime::OpenArchive(archive).value();
    const std::string on_disk = cache.Export();
    const std::string in_memory = runtime::ExportKernels();
    EXPECT_THAT(runtime::OpenArchive(on_disk).value(),
                testing::UnorderedElementsAreArray(entries));
    EXPECT_THAT(runtime::OpenArchive(in_memory).value(),
                testing::IsSupersetOf(entries));
  }
}

}  // namespace
}  // namespace morpho::test
