#include <cstdint>
#include <string_view>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tools/status_matchers.h"

import morpho.plan;

namespace morpho::plan {
namespace {

using ::testing::HasSubstr;

Node Best(const Description& description, std::string_view target = "gfx942") {
  return CandidatesFor(MakeProblem(description).value(),
                       FindTarget(target).value())
      .front()
      .root;
}

TEST(PlannerTest, SmallPlanesAndVolumesAreOnePass) {
  EXPECT_EQ(ToString(Best({.shape = {9999, 64, 64}, .axes = {1, 2}})),
            "pass over axis 0: 64; axis 1: 64\n");
  EXPECT_EQ(
      Leaves(Best({.shape = {9999, 16, 16, 16}, .axes = {1, 2, 3}})).size(), 1);
}

TEST(PlannerTest, AnAxisIsSplitToSaveAPass) {
  const Node root =
      Best({.shape = {32, 128, 128, 128}, .axes = {1, 2, 3}}, "sm_90");
  EXPECT_LE(Leaves(root).size(), 2);
  EXPECT_THAT(
      ToString(Best({.shape = {8, 200, 200, 200}, .axes = {1, 2, 3}}, "sm_90")),
      HasSubstr("piece 1 of"));
}

TEST(PlannerTest, ALargePrimeIsThreePassesOfBluestein) {
  const Node root = Best({.shape = {100, 100003}, .axes = {1}});
  EXPECT_EQ(root.scheme, Scheme::kBluestein);
  ASSERT_EQ(Leaves(root).size(), 3);
  EXPECT_EQ(Leaves(root)[1]->pieces.front().action, Action::kConvolve);
}

TEST(PlannerTest, TheRealStepJoinsAPass) {
  const Node even = Best({.kind = Kind::kRealToComplex, .shape = {1024}});
  EXPECT_EQ(even.scheme, Scheme::kHalfLength);
  ASSERT_EQ(Leaves(even).size(), 1);
  EXPECT_EQ(Leaves(even)[0]->pieces.front().real_step, RealStep::kUntangle);
  EXPECT_EQ(Best({.kind = Kind::kComplexToReal, .shape = {1001}}).scheme,
            Scheme::kThroughComplex);
}

TEST(PlannerTest, EveryPassOfEveryCandidateCoversTheArray) {
  const Problem problem = MakeProblem({.shape = {360, 1001, 4096}}).value();
  for (const Target& target : KnownTargets()) {
    const std::vector<Candidate> candidates = CandidatesFor(problem, target);
    ASSERT_FALSE(candidates.empty());
    for (const Candidate& candidate : candidates) {
      int64_t transformed = 1;
      for (const Pass& pass : PassesOf(problem, candidate.root)) {
        int64_t tile = 1;
        int64_t lines = 1;
        for (const Piece& piece : pass.pieces) tile *= piece.length();
        for (const IndexDigit& loop : pass.loops) lines *= loop.size;
        EXPECT_EQ(tile * lines, int64_t{360} * 1001 * 4096);
        transformed *= tile;
      }
      EXPECT_EQ(transformed, int64_t{360} * 1001 * 4096);
    }
  }
}

TEST(TargetTest, AnUnknownNameListsTheKnownOnes) {
  MORPHO_EXPECT_ERROR(FindTarget("gfx1"), "gfx942");
}

}  // namespace
}  // namespace morpho::plan
