#include <cstddef>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "morpho/fft.h"
#include "tools/status_matchers.h"

import morpho.api.cpp.planning;
import morpho.api.text.cases;
import morpho.bench.support.results;
import morpho.check.projection;
import morpho.check.random_cases;
import morpho.plan;
import morpho.runtime;

namespace morpho::bench {
namespace {

TEST(ProjectionTest, PassesTheTransformAndFailsOneWrongNumber) {
  runtime::Device& device = *runtime::OpenDevice("sim").value();
  const std::vector<api::Case> cases =
      api::ParseCases(
          "a c2c f32 30x7 3\n a r2c f64 5x12 2 in-place\n a c2r f32 6x15 2\n a "
          "c2r f64 4096 1\n a c2c f32 30 5x40 input=-1200,1,40 "
          "output=1200,1,40 planar-input\n"
          "a r2c f32 6x8 3 output=1,3,18 planar-output")
          .value();
  std::vector<std::byte> host;
  for (const api::Case& one : cases) {
    const assign::Plan plan =
        api::PlanFor(one.problem, device.target()).value();
    const runtime::Testbed bed =
        runtime::TestbedFor(device, {&plan, 1}).value();
    ABSL_ASSERT_OK(runtime::Executable::Create(device, plan)
                       .value()
                       ->Execute(bed.arguments()));
    ABSL_EXPECT_OK(check::CheckProjection(one.problem, device, bed, host))
        << one.name;
    const double wrong = 0;
    ABSL_ASSERT_OK(
        device.Upload(static_cast<double*>(bed.arguments().output[0]) + 9,
                      &wrong, sizeof(wrong)));
    MORPHO_EXPECT_ERROR(check::CheckProjection(one.problem, device, bed, host),
                        "wrong result");
  }
}

TEST(RandomCasesTest, AreValidAndFollowTheSeed) {
  EXPECT_EQ(api::ParseCases(check::RandomCases(200, 1), api::CaseForm::kArray)
                .value()
                .size(),
            200);
  EXPECT_EQ(check::RandomCases(9, 1), check::RandomCases(9, 1));
  EXPECT_NE(check::RandomCases(9, 1), check::RandomCases(9, 2));
}

TEST(ResultsTest, MeansAreGeometric) {
  const Result results[] = {{"long", "a", 1, 1, 1}, {"long", "b", 1, 4, 36}};
  EXPECT_THAT(Summary(results, "cuFFT"),
              testing::HasSubstr("| long | 2 | 2.00 | 3.00 | 1.00 |"));
}

}  // namespace
}  // namespace morpho::bench
