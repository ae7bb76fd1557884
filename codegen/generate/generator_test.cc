#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

import morpho.codegen;
import morpho.plan;
import morpho.twiddle;

namespace morpho::codegen {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// The first pass of a packed transform of `length`.
plan::Kernel FirstKernel(int64_t length, const plan::Target& target) {
  const plan::Problem problem =
      plan::MakeProblem({.shape = {999, length}, .axes = {1}}).value();
  const plan::Node tree = plan::CandidatesFor(problem, target).front().root;
  const plan::Layout layout = {.strides = {2}, .distance = 2 * length};
  const plan::Route route = {plan::PassesOf(problem, tree).front(),
                             {layout, layout},
                             {true, true},
                             false,
                             999};
  return plan::MakeKernel(route, plan::BestShapes(route, target, 1).front(),
                          target);
}

plan::Target Mi300() { return plan::FindTarget("gfx942").value(); }

TEST(GeneratorTest, ALongTransformHasSmallTables) {
  int64_t bytes = 0;
  for (const twiddle::Table& table :
       Generate(FirstKernel(1 << 30, Mi300()), {}, Mi300()).tables) {
    bytes += twiddle::Bytes(table);
  }
  EXPECT_GT(bytes, 0);
  EXPECT_LT(bytes, 256 << 10);
}

TEST(PrinterTest, PrintsEachEntryAndNeedsNoHeader) {
  const Program pass = Generate(FirstKernel(64, Mi300()), {}, Mi300());
  const std::string source = Print(std::vector<Entry>{
      {{pass}},
      {{pass, pass},
       GenerateDispatcher(plan::Launching::kRelay,
                          std::vector<DispatchedPass>(2), {&pass, 1})}});
  EXPECT_THAT(source, HasSubstr("void morpho_kernel0("));
  EXPECT_THAT(source, HasSubstr("void morpho_kernel1("));
  EXPECT_THAT(source, HasSubstr("char* counters"));
  EXPECT_THAT(source, Not(HasSubstr("#include")));
}

}  // namespace
}  // namespace morpho::codegen
