#include <cstdlib>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"
#include "morpho/group.h"
#include "tools/status_matchers.h"

import morpho.api.cpp.planning;
import morpho.api.text.cases;
import morpho.api.text.tuning_file;
import morpho.api.translation;
import morpho.plan;
import morpho.runtime;

namespace morpho::api {
namespace {

using ::testing::ElementsAre;

TEST(CasesTest, ReadsALineAsPeopleTypeIt) {
  const std::vector<Case> cases =
      ParseCases("# note\r\n real\tC2R  F64 30X40 5 in-place # why").value();
  ASSERT_EQ(cases.size(), 1);
  EXPECT_EQ(cases[0].name, "c2r f64 30x40 5 in-place");
  const Problem& problem = cases[0].problem;
  EXPECT_THAT(problem.shape, ElementsAre(5, 30, 40));
  EXPECT_THAT(problem.axes, ElementsAre(1, 2));
  EXPECT_TRUE(problem.in_place && problem.domain == Domain::kReal &&
              problem.direction == Direction::kInverse);
}

TEST(CasesTest, AnErrorNamesTheLineAndTheWord) {
  MORPHO_EXPECT_ERROR(ParseCases("a c2c f32 8 1\na c2c f23 8 1"),
                      "line 2: the precision is 'f23'");
  MORPHO_EXPECT_ERROR(ParseCases("a c2c f32 8x 1"),
                      "the list of lengths is '8x'");
  MORPHO_EXPECT_ERROR(ParseCases("a c2c f32 8 1,000"), "the batch is '1,000'");
  MORPHO_EXPECT_ERROR(ParseCases("a,c2c,f32,8,1"), "with spaces between");
  MORPHO_EXPECT_ERROR(ParseCases("# nothing"), "no cases");
}

TEST(CasesTest, AnArrayCaseNamesItsAxes) {
  const Problem problem =
      ParseCases("a R2C f32 6x8x5 0, 1 To-Rows", CaseForm::kArray)
          .value()[0]
          .problem;
  EXPECT_THAT(problem.shape, ElementsAre(6, 8, 5));
  EXPECT_THAT(problem.axes, ElementsAre(0, 1));
  EXPECT_THAT(problem.output.strides, ElementsAre(5, 1, 30));
  MORPHO_EXPECT_ERROR(ParseCases("a c2c f32 6x8 2 to-rows", CaseForm::kArray),
                      "line 1: axis 2");
  MORPHO_EXPECT_ERROR(ParseCases("a c2c f32 6x8 0;1", CaseForm::kArray),
                      "the list of axes is '0;1'");
}

TEST(CasesTest, TheBenchCommandReproducesThePlan) {
  EXPECT_EQ(BenchCommand({.shape = {2, 3, 30, 40},
                          .axes = {2, 3},
                          .domain = Domain::kReal,
                          .in_place = true}),
            "echo logged r2c f32 30x40 6 in-place | morpho-bench --cases "
            "/dev/stdin --strategy balance");
  const Problem problems[] = {
      {.shape = {5, 30, 40}, .axes = {1}},
      {.shape = {9, 1}, .axes = {1}, .output = {.strides = {-3, 1}}},
      {.shape = {6, 7, 8},
       .axes = {2, 0},
       .domain = Domain::kReal,
       .output = {.planar = true}}};
  EXPECT_EQ(CaseWords(problems[0]),
            "c2c f32 30 5x40 input=1200,1,40 output=1200,1,40");
  for (const Problem& problem : problems) {
    EXPECT_TRUE(
        Canonical(ParseCases("a " + CaseWords(problem)).value()[0].problem) ==
        Canonical(problem));
  }
}

TEST(CasesTest, ReadsTheFlagsOfTheCommand) {
  const std::vector<Case> cases =
      ParseCases(
          "speech --array 16x16000 --real --frame 400 --hop=160 --window "
          "hann.npy --measure POWER\n"
          "--array 8X256x77 --axes 1, 2 --keep 24,12 --first -12,0 --precision "
          "f64\n"
          "echo --array 4x1000 --filter 1x33 --axes -1 --mode causal --real\n"
          "rings --group 7,20:28:4 --batch 3 --in_place")
          .value();
  EXPECT_THAT(cases[0].problem.shape, ElementsAre(16, 98, 400));
  EXPECT_THAT(cases[0].problem.input.strides, ElementsAre(16000, 160, 1));
  EXPECT_EQ(cases[0].problem.window.size(), 400);
  EXPECT_THAT(cases[1].problem.output.shape, ElementsAre(8, 24, 12));
  EXPECT_THAT(cases[1].problem.output.first, ElementsAre(0, -12, 0));
  EXPECT_EQ(cases[2].convolution.value_or(ConvolutionProblem()).mode,
            ConvolutionMode::kCausal);
  EXPECT_THAT(cases[3].members.value_or(GroupProblem()).members,
              ElementsAre(testing::Field(&Member::length, 7), testing::_,
                          testing::_, testing::Field(&Member::length, 28)));
}

TEST(CasesTest, BadFlagsAreNamed) {
  MORPHO_EXPECT_ERROR(ParseCases("a --array 8,8"), "--array has '8,8'");
  MORPHO_EXPECT_ERROR(ParseCases("a --array 8 --axis 0"), "--axis is no flag");
  MORPHO_EXPECT_ERROR(ParseCases("a --array 8 --window"),
                      "--window needs a value");
  MORPHO_EXPECT_ERROR(ParseCases("a --array 8 --axes 1"),
                      "axis 1 is out of range");
  MORPHO_EXPECT_ERROR(ParseCases("a --array 8 --mode same"),
                      "--mode does not go with");
  MORPHO_EXPECT_ERROR(ParseCases("a --group 1:99999999"),
                      "has over 1048576 lengths");
  MORPHO_EXPECT_ERROR(ParseCases("a --real"), "give --array or --group");
}

class TuningTest : public testing::Test {
 protected:
  // The recipe that the problem gets from a file of `lines`.
  std::vector<std::string> RecipeWith(const std::string& lines) {
    ABSL_EXPECT_OK(runtime::ReplaceFile(path, {kTuningHeader, lines}));
    return assign::RecipeOf(PlanFor(problem, target).value());
  }

  const std::string path = testing::TempDir() + "tuning.txt";
  const plan::Target target = plan::FindTarget("gfx942").value();
  Problem problem = {.shape = {5000, 256}, .axes = {1}, .tuning_file = path};
  // A line of version 1, which every release must follow.
  const std::string line =
      "gfx942 c2c f32 256 5000 = balance 256 whole 16|16,lines=8,threads=128\n";
};

TEST_F(TuningTest, TheLastLineForAProblemReplacesThePlannersChoice) {
  const std::string later =
      "gfx942 c2c f32 256 5000 = balance 256 whole "
      "16|16,lines=12,threads=192\n";
  EXPECT_EQ(RecipeWith(line).back(), "16|16,lines=8,threads=128");
  EXPECT_EQ(RecipeWith(line + later).back(), "16|16,lines=12,threads=192");
}

TEST_F(TuningTest, ALineServesItsTransformWithinAGraph) {
  RecipeWith(line);
  setenv("MORPHO_TUNING_FILE", path.c_str(), /*replace=*/1);
  plan::Problem weighted = RequestOf(problem, target).value().problem;
  weighted.expressions.load = true;
  const absl::StatusOr<assign::Plan> plan =
      PlanWithinGraph(weighted, target, assign::Strategy::kBalance);
  unsetenv("MORPHO_TUNING_FILE");
  EXPECT_EQ(assign::RecipeOf(plan.value()).back(), "16|16,lines=8,threads=128");
  EXPECT_TRUE(plan->problem.expressions.load);
}

TEST_F(TuningTest, OtherProblemsAndImpossibleRecipesAreLeftToThePlanner) {
  const std::vector<std::string> usual = RecipeWith("");
  EXPECT_EQ(RecipeWith("gfx90a c2c f32 256 5000 = balance 256 whole "
                       "16|16,lines=12,threads=192"),
            usual);
  EXPECT_EQ(RecipeWith("gfx942 c2c f32 256 5001 = balance 256 whole "
                       "16|16,lines=12,threads=192"),
            usual);
  EXPECT_EQ(RecipeWith("gfx942 c2c f32 256 5000 = balance 256 whole "
                       "16|8,lines=8,threads=4096"),
            usual);
}

TEST_F(TuningTest, ALineThatSweptTheFastestLoopKeepsItsPassesAndShapes) {
  problem = {.shape = {4096, 1 << 16},
             .axes = {1},
             .input = {.strides = {1, 4096}},
             .tuning_file = path};
  const std::string shape = "16|16,lines=12,threads=192";
  EXPECT_THAT(RecipeWith("gfx942 c2c f32 65536 4096 input=1,4096 "
                         "output=65536,1 = balance 256/256 by-items " +
                         shape + " " + shape),
              testing::ElementsAre("256/256", "whole", shape, shape));
}

TEST_F(TuningTest, ALineGivesWayToALimitOnWorkMemory) {
  problem = {.shape = {64, 1 << 16},
             .axes = {1},
             .in_place = true,
             .tuning_file = path};
  const std::string whole =
      "gfx942 c2c f32 65536 64 in-place = balance 256/256 whole "
      "16|16,lines=32,threads=512 16|16,lines=32,threads=512";
  EXPECT_EQ(RecipeWith(whole).back(), "16|16,lines=32,threads=512");
  problem.work_limit = 1 << 20;
  EXPECT_LE(PlanFor(problem, target).value().work_bytes(), 1 << 20);
}

TEST_F(TuningTest, ALineAppliesAsPeopleTypeIt) {
  for (const char* typed :
       {"gfx942 c2c f32 256 5000 = balance 256 whole 16|16, lines=12, "
        "threads=192",
        "gfx942 c2c f32 256 5000=balance 256 whole 16|16,lines=12,threads=192",
        "gfx942 c2c f32 256 5000 input=256,1= balance 256 whole "
        "16|16,lines=12,threads=192",
        "# A file with no last line end\uFEFFmorpho-tuning 1\n\uFEFFgfx942 c2c "
        "f32\u00A0256 5000 =balance 256 whole 16|16,lines=12,threads=192",
        "gfx942 \u2013array 5000x256 \u2014axes = \u22121 = balance 256 whole "
        "16|16,lines=12,threads=192",
        "GFX942:xnack- c2c f32 256 5000 input = 256, 1 = Balance 256 Whole 16 "
        "| 16 , Lines = 12, threads=192"})
    EXPECT_EQ(RecipeWith(typed).back(), "16|16,lines=12,threads=192") << typed;
}

TEST_F(TuningTest, ALineThatCannotApplyIsReportedOnce) {
  testing::internal::CaptureStderr();
  for (int turn = 0; turn < 2; ++turn)
    RecipeWith(
        "gfx942 c2c f32 256 5000 = balance 256 whole 7|7\nmi300 c2c f32 8 1 = "
        "balance 8 whole 8");
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::MatchesRegex(
                  "[^\n]*line 4 is passed over: 'mi300'[^\n]*\n[^\n]*line 3 is "
                  "passed over: '7.7' is not like[^\n]*\n"));
}

TEST_F(TuningTest, TheVariableServesWhereTheProblemNamesNoFile) {
  setenv("MORPHO_TUNING_FILE", "absent.txt", /*replace=*/1);
  EXPECT_EQ(RecipeWith(line).back(), "16|16,lines=8,threads=128");
  problem.tuning_file = "";
  MORPHO_EXPECT_ERROR(PlanFor(problem, target), "absent.txt: No such file");
  unsetenv("MORPHO_TUNING_FILE");
}

TEST_F(TuningTest, AFileIsParsedOnceWhileItIsUnchanged) {
  RecipeWith(line);
  const auto first = TuningsFor(problem).value();
  EXPECT_EQ(TuningsFor(problem).value(), first);
  RecipeWith(line + line);
  EXPECT_EQ(TuningsFor(problem).value()->size(), 2);
}

TEST_F(TuningTest, ALineOfFlagsAppliesWhateverTheWindowsWeights) {
  problem.window.assign(256, 0.25);
  EXPECT_EQ(RecipeWith("gfx942 --array 5000x256 --axes 1 --window w.npy = "
                       "balance 256 whole 16|16,lines=12,threads=192")
                .back(),
            "16|16,lines=12,threads=192");
}

TEST_F(TuningTest, ALineKeepsAConvolutionsPaddingIfThatSuitsIt) {
  const std::string start =
      "gfx942 --array 50x100 --filter 1x100 --axes 1 = balance padded=";
  RecipeWith(start + "50x256 256 whole 16|16-filter|16,lines=12,threads=192");
  setenv("MORPHO_TUNING_FILE", path.c_str(), /*replace=*/1);
  const ConvolutionProblem convolution = {.shape = {50, 100},
                                          .axes = {1},
                                          .filter_shape = {1, 100},
                                          .input_strides = {100, 1}};
  const ConvolutionParts parts =
      PartsOf(RequestOf(convolution, target).value(), target).value();
  unsetenv("MORPHO_TUNING_FILE");
  EXPECT_THAT(parts.padding.lengths, ElementsAre(50, 256));
  EXPECT_EQ(PlanFor(parts.signal, target).value().passes[0].kernel.lines(), 12);
  for (const char* padding :
       {"50x198", "49x256", "256", "50x128,hop=30", "50x256,hop=-1"})
    MORPHO_EXPECT_ERROR(ParseTunings(std::string(kTuningHeader) + start +
                                     padding + " 256 whole 16"),
                        "one that suits the convolution")
        << padding;
}

TEST_F(TuningTest, ABadFileIsRefused) {
  MORPHO_EXPECT_ERROR(ParseTunings(line), "not a tuning file");
  MORPHO_EXPECT_ERROR(ParseTunings("morpho-tuning 2\n" + line), "version 1");
  MORPHO_EXPECT_ERROR(ParseTunings("morpho-tuning 1\ngfx942 c2c f32 256 1 ="),
                      "line 2: expected");
}

}  // namespace
}  // namespace morpho::api
