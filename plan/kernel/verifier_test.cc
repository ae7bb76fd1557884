#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tools/status_matchers.h"

import morpho.plan.kernel;
import morpho.plan.kernel.lds_layout;
import morpho.plan.kernel.lowering;
import morpho.plan.kernel.verifier;
import morpho.plan.tree;

namespace morpho::plan {
namespace {

// A kernel that is verified after a fault is planted in it.
class KernelVerifierTest : public testing::Test {
 protected:
  KernelVerifierTest() {
    const Layout layout = {.strides = {2}, .distance = 8192};
    const Route route = {.pass = {.pieces = {{.split = {4096}}}},
                         .layouts = {layout, layout}};
    kernel = Lower(route, {.factorings = {{{16}, {16}, {16}}}});
    kernel.threads = 256;
    kernel.lds = LayOutLds(kernel, target.group_lds_bytes, target);
  }

  absl::Status Verified() const { return Verify(kernel, target); }

  Target target = FindTarget("gfx942").value();
  Kernel kernel;
};

TEST_F(KernelVerifierTest, FindsNoFaultWhereThereIsNone) {
  ABSL_EXPECT_OK(Verified());
}

TEST_F(KernelVerifierTest, PartOfAWave) {
  kernel.threads = 96;
  MORPHO_EXPECT_ERROR(Verified(), "does not suit gfx942");
}

TEST_F(KernelVerifierTest, TooMuchLds) {
  target.group_lds_bytes = 16 << 10;
  MORPHO_EXPECT_ERROR(Verified(), "does not suit gfx942");
}

TEST_F(KernelVerifierTest, AMissingExchange) {
  kernel.lds.exchanges.pop_back();
  MORPHO_EXPECT_ERROR(Verified(), "one exchange between");
}

TEST_F(KernelVerifierTest, ADigitThatIsNone) {
  kernel.steps[0].held = {99};
  MORPHO_EXPECT_ERROR(Verified(), "no digit");
}

TEST_F(KernelVerifierTest, ADigitThatNoThreadTakes) {
  kernel.steps[1].threaded.pop_back();
  MORPHO_EXPECT_ERROR(Verified(), "each digit of its tile once");
}

TEST_F(KernelVerifierTest, ADigitBothHeldAndThreaded) {
  kernel.steps[1].threaded.push_back(kernel.steps[1].held.front());
  MORPHO_EXPECT_ERROR(Verified(), "each digit of its tile once");
}

TEST_F(KernelVerifierTest, AButterflyAcrossThreads) {
  kernel.steps[0].stages.front() = Butterfly{2};
  MORPHO_EXPECT_ERROR(Verified(), "'butterfly along d2' needs a digit");
}

TEST_F(KernelVerifierTest, AProductOverAForeignDigit) {
  kernel.steps[0].stages.emplace_back(Chirp{{{7}}, 5});
  MORPHO_EXPECT_ERROR(Verified(), "'chirp of 5 at d7' needs a digit");
}

TEST_F(KernelVerifierTest, ADigitThatIsNotStored) {
  kernel.steps[0].stored.pop_back();
  MORPHO_EXPECT_ERROR(Verified(), "does not store");
}

TEST_F(KernelVerifierTest, TwoElementsInOneCell) {
  Form& cell = kernel.lds.exchanges[0].cell;
  cell[0].weight = cell[1].weight;
  MORPHO_EXPECT_ERROR(Verified(), "share a cell");
}

TEST_F(KernelVerifierTest, ACellWithoutADigit) {
  kernel.lds.exchanges[0].cell.pop_back();
  MORPHO_EXPECT_ERROR(Verified(), "lacks a digit");
}

TEST_F(KernelVerifierTest, AnExchangePastTheTile) {
  kernel.lds.tile_bytes -= 8;
  MORPHO_EXPECT_ERROR(Verified(), "runs past the tile");
}

TEST_F(KernelVerifierTest, ATilePastTheLds) {
  kernel.lds.bytes -= 8;
  MORPHO_EXPECT_ERROR(Verified(), "runs past the LDS");
}

TEST_F(KernelVerifierTest, AStoreThatForgetsADigit) {
  kernel.accesses.output.digits.pop_back();
  MORPHO_EXPECT_ERROR(Verified(), "the output is not addressed");
}

}  // namespace
}  // namespace morpho::plan
