#include <complex>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "morpho/graph.h"
#include "tools/status_matchers.h"

import morpho.api.text.tuning_file;
import morpho.runtime;

namespace morpho {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// The squares of 3 rows of 60, by way of their spectra.
GraphPlan Squares() {
  Graph graph;
  const Expression x = Ifft(Fft(graph.Input({3, 60}), {1}) * 2, {1});
  graph.Output(x * x);
  return GraphPlan::Create(graph).value();
}

void ExpectSquares(const GraphPlan& plan) {
  std::vector<std::complex<float>> input(180);
  absl::c_iota(input, -90.0F);
  std::vector<std::complex<float>> output(180);
  ABSL_ASSERT_OK(plan.Execute({input.data()}, {output.data()}));
  for (int index = 0; index < 180; ++index)
    EXPECT_LT(std::abs(output[index] - 4.0F * input[index] * input[index]),
              0.1);
}

TEST(GraphTuningTest, ARunWritesALineThatLaterPlansFollow) {
  const std::string path = testing::TempDir() + "fused.txt";
  setenv("MORPHO_TUNE_INTO", path.c_str(), /*replace=*/1);
  ExpectSquares(Squares());
  ExpectSquares(Squares());
  const std::string text = api::TuningTextSoFar(path).value();
  const std::vector<api::Tuning> tunings = api::ParseTunings(text).value();
  ASSERT_EQ(tunings.size(), 1);
  EXPECT_EQ(tunings.front().fused, "fft60_ifft60_store f32 3 rows");
  EXPECT_EQ(tunings.front().request.recipe.size(), 2);

  setenv("MORPHO_TUNING_FILE", path.c_str(), /*replace=*/1);
  const auto with = [&](const std::string& shapes) {
    ABSL_EXPECT_OK(runtime::ReplaceFile(
        path, {text, "GFX942 Fused fft60_ifft60_store F32 3 rows=", shapes}));
    return Squares();
  };
  const GraphPlan tuned =
      with("2|5|6, lines = 3,threads=192 6|5|2,lines=3,threads=192");
  EXPECT_THAT(tuned.Describe(), HasSubstr("192 threads"));
  EXPECT_THAT(tuned.Describe(), HasSubstr("steps 2 | 5 | 6, 6 | 5 | 2"));
  ExpectSquares(tuned);
  const GraphPlan usual = with("2|5|6,lines=3,threads=192");
  EXPECT_THAT(usual.Describe(), Not(HasSubstr("2 | 5 | 6")));
  ExpectSquares(usual);
}

TEST(GraphTuningTest, AMalformedLineNamesItsForm) {
  MORPHO_EXPECT_ERROR(
      api::ParseTunings("morpho-tuning 1\ngfx942 fused fft60 = 6|10"),
      "line 2: expected TARGET fused");
}

}  // namespace
}  // namespace morpho
