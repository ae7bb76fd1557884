#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tools/status_matchers.h"

import morpho.api.text.cases;
import morpho.bench.support.rocfft_flags;
import morpho.rocfft.transform;

namespace morpho::bench {
namespace {

absl::StatusOr<rocfft::Transform> Parse(const std::string& line,
                                        size_t left = 0) {
  std::vector<std::string> words = absl::StrSplit(line, ' ');
  std::vector<char*> arguments;
  arguments.reserve(words.size());
  for (std::string& word : words) arguments.push_back(word.data());
  MORPHO_ASSIGN_OR_RETURN(const std::optional<RocfftRun> run,
                          TakeRocfftFlags(arguments));
  EXPECT_EQ(arguments.size(), left);
  return run.value().transform;
}

TEST(RocfftFlagsTest, FlagsAndTokensAreSlowestFirstAndAgree) {
  const std::string token =
      "real_forward_len_6_8_double_op_batch_3_istride_20_2_R_ostride_5_1_HP_"
      "idist_120_odist_30_ioffset_0_0_ooffset_1_2";
  const rocfft::Transform transform =
      Parse(
          "program --length 6 8 -t 2 --double --strategy balance -o -b=3 "
          "--istride 20 2 --otype 4 --ooffset 1 2 -N 5",
          3)
          .value();
  EXPECT_EQ(TokenOf(transform), token);
  EXPECT_EQ(TokenOf(Parse("--token " + token).value()), token);
  EXPECT_EQ(TokenOf(Parse(FlagsOf(transform)).value()), token);
  EXPECT_EQ(CaseOf(transform)->name,
            "r2c f64 6x8 3 input=120,20,2 output=30,5,1 planar-output");
  EXPECT_EQ(CaseOf(Parse("--length 64 32").value())->name,
            "c2c f32 64x32 1 in-place");
}

TEST(RocfftFlagsTest, AnErrorNamesTheFlag) {
  MORPHO_EXPECT_ERROR(Parse("-o"), "either --length or --token");
  MORPHO_EXPECT_ERROR(Parse("--length 64x64"), "--length has '64x64'");
  MORPHO_EXPECT_ERROR(Parse("--length 8 --precision quad"),
                      "precision is unknown");
  MORPHO_EXPECT_ERROR(Parse("--token complex_forward_len_8_single_CB"),
                      "part 'CB'");
  MORPHO_EXPECT_ERROR(Parse("--token len_8"), "does not begin");
}

}  // namespace
}  // namespace morpho::bench
