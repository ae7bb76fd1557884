// Each step from a graph to its schedule, by itself.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

import morpho.graph.arguments;
import morpho.graph.elementwise;
import morpho.graph.indexing;
import morpho.graph.planning.assembly;
import morpho.graph.planning.division;
import morpho.graph.planning.joint_shaping;
import morpho.graph.planning.lowering;
import morpho.graph.planning.temporaries;
import morpho.graph.reductions;
import morpho.graph.rewriting.pruning;
import morpho.graph.transforms;
import morpho.graph.views;

namespace morpho::graph {
namespace {

using ::testing::_;
using ::testing::ElementsAre;

class PlanningTest : public testing::Test {
 protected:
  int Input(Shape shape) {
    return AddInput(graph, std::move(shape), {.complex = true}).value();
  }
  int Times(int x, int y) {
    return Apply(graph, Op::kMultiply, {x, y}).value();
  }
  int Fft(int x, std::vector<int> axes, bool backward = false) {
    const Shape shape = graph[x].shape;
    return AddTransform(graph, x,
                        {.shape = shape,
                         .axes = std::move(axes),
                         .stored_shapes = {shape, shape}},
                        backward, 1)
        .value();
  }
  void Output(int x) {
    ASSERT_TRUE(AddOutput(graph, x, {.complex = true}).ok());
  }
  // ifft(fft(x) * h) along all axes but the first.
  int Filtered(const Shape& shape) {
    const std::vector<int> axes =
        shape.size() == 2 ? std::vector{1} : std::vector{1, 2};
    const int x = Input(shape);
    return Fft(Times(Fft(x, axes), Input({shape.begin() + 1, shape.end()})),
               axes, true);
  }

  // The axes of each transform after `division`.
  std::vector<std::vector<int>> PartsOf(Division division) const {
    std::vector<std::vector<int>> parts;
    Schedule schedule = Divided(graph, division, target);
    for (const LooseTask& loose : TasksOf(schedule, target)) {
      if (!loose.task.transforms()) continue;
      std::vector<int>& axes = *parts.emplace(parts.begin());
      for (const TransformedAxis& each :
           schedule.graph[loose.task.node].transform.axes)
        axes.push_back(each.axis);
    }
    return parts;
  }

  std::vector<size_t> ClusterSizes(Division division) const {
    Schedule schedule = Divided(graph, division, target);
    std::vector<LooseTask> tasks = TasksOf(schedule, target);
    std::vector<size_t> sizes;
    for (const Cluster& cluster :
         ClustersOf(schedule, tasks, target, /*speculates=*/true))
      sizes.push_back(cluster.members.size());
    return sizes;
  }

  int Do(Op op, std::vector<int> operands) {
    return Apply(graph, op, std::move(operands)).value();
  }

  // The kinds of the tasks of each pass.
  std::vector<std::vector<Task::Kind>> Kinds() const {
    std::vector<std::vector<Task::Kind>> kinds;
    for (const Pass& pass : Lowered().passes) {
      kinds.emplace_back();
      for (const Task& task : pass.tasks) kinds.back().push_back(task.kind);
    }
    return kinds;
  }

  Schedule Lowered() const {
    return Lower(graph, target, {}, /*speculates=*/true).value();
  }

  Graph graph;
  plan::Target target = plan::FindTarget("gfx942").value();
};

using Axes = std::vector<int>;
using enum Task::Kind;

TEST_F(PlanningTest, DivisionBeginsAnInverseWhereTheForwardTransformEnds) {
  Output(Filtered({8, 32, 64}));
  EXPECT_THAT(PartsOf(Division::kAxes),
              ElementsAre(Axes{2}, Axes{1}, Axes{1}, Axes{2}));
  EXPECT_THAT(PartsOf(Division::kTiles), ElementsAre(Axes{1, 2}, Axes{1, 2}));
}

TEST_F(PlanningTest, DivisionLeavesALongAxisToThePlanner) {
  Output(Filtered({8, 4, 1 << 16}));
  EXPECT_EQ(Divided(graph, Division::kAxes, target).uncut.size(), 2);
}

TEST_F(PlanningTest, ATaskKnowsWhichAxesItReadsInStep) {
  const int spectrum = Fft(Input({4, 8}), {1});
  Output(Times(spectrum, Slice(graph, spectrum, 1, 7, -1, 8).value()));
  Schedule schedule = Divided(graph, Division::kAxes, target);
  const LooseTask store = TasksOf(schedule, target).front();
  std::set<std::vector<Source>> sources;
  for (const Read& read : store.reads) sources.insert(read.sources);
  EXPECT_THAT(sources,
              ElementsAre(ElementsAre(Source{0, true}, Source{1, false}),
                          ElementsAre(Source{0, true}, Source{1, true})));
  EXPECT_FALSE(TakesInStep(schedule, store.task, store.reads.front().node));
}

TEST_F(PlanningTest, ClustersJoinTheTransformsThatHaveTheSameLines) {
  Output(Filtered({8, 512, 512}));
  EXPECT_THAT(ClusterSizes(Division::kAxes), ElementsAre(1, 2, 2));
  EXPECT_THAT(ClusterSizes(Division::kWhole), ElementsAre(3));
}

TEST_F(PlanningTest, ASpectrumThatIsReadTwiceMakesNoRoundTrip) {
  const int spectrum = Fft(Input({4, 1 << 16}), {1});
  Output(Fft(Times(spectrum, spectrum), {1}, true));
  Output(spectrum);
  EXPECT_THAT(ClusterSizes(Division::kWhole), ElementsAre(2, 2));
}

TEST_F(PlanningTest, EqualTransformsOfTwoArraysMakeNoRoundTrip) {
  const int spectrum = Fft(Input({4, 1 << 16}), {1});
  Output(Sum(graph, spectrum, {1}, false).value());
  Output(Fft(Input({4, 1 << 16}), {1}));
  EXPECT_THAT(ClusterSizes(Division::kWhole),
              testing::UnorderedElementsAre(1, 1, 2));
}

TEST_F(PlanningTest, ReductionsAlongALineFeedBackWithinItsPass) {
  const auto centred = [&](int x) {
    return Do(Op::kSubtract, {x, Sum(graph, x, {1}, true).value()});
  };
  Output(centred(Fft(centred(Input({4096, 512})), {1})));
  EXPECT_THAT(Kinds(), ElementsAre(ElementsAre(kAlongLine, kTransform,
                                               kAlongLine, kStore)));
  EXPECT_EQ(Lowered().work_bytes, 0);
}

TEST_F(PlanningTest, RowsAreNormalisedInOnePassWithNoTransform) {
  const int x = Input({4096, 3000});
  Output(Do(Op::kDivide, {x, Sum(graph, x, {1}, true).value()}));
  EXPECT_THAT(Kinds(), ElementsAre(ElementsAre(kAlongLine, kStore)));
}

TEST_F(PlanningTest, SumsOfOneArrayShareItsRead) {
  const int x = Input({16, 1 << 20});
  for (const int terms : {x, Times(x, x)})
    Output(Sum(graph, terms, {0}, false).value());
  EXPECT_THAT(Kinds(), ElementsAre(ElementsAre(kAccumulate, kAccumulate)));
}

TEST_F(PlanningTest, TotalsAndTheirArithmeticEndInOneLaunch) {
  const auto total = [&](int64_t length) {
    return Sum(graph, Fft(Input({5000, length}), {1}), {0, 1}, false).value();
  };
  Output(Do(Op::kDivide, {total(256), total(512)}));
  EXPECT_THAT(Kinds(),
              ElementsAre(_, _, ElementsAre(kAlongLine, kAlongLine, kStore)));
}

TEST_F(PlanningTest, TheMaximumOfAPartOfALongTransformJoinsItsLastPass) {
  const int part =
      Slice(graph, Fft(Input({8, 1 << 20}), {1}), 1, 1000, 1, 1 << 19).value();
  Output(Reduce(graph, Reduction::kMaximum, Do(Op::kNorm, {part}), {1}, false)
             .value());
  EXPECT_THAT(Kinds(), ElementsAre(_, ElementsAre(kTransform, kScatter), _));
}

TEST_F(PlanningTest, ATransposedResultLeavesAsColumns) {
  Output(Arrange(graph, Fft(Times(Input({32, 1024, 512}), Input({512})), {2}),
                 {2, 0, 1})
             .value());
  const Schedule schedule = Lowered();
  ASSERT_EQ(schedule.passes.size(), 1);
  EXPECT_EQ(schedule.passes[0].columns, (plan::PerSide<bool>{false, true}));
  EXPECT_GE(ShapingsOf(schedule, schedule.passes[0], target).front().lines, 8);
}

TEST_F(PlanningTest, AResultThatIsStoredOnTheWayTurnsTheLinesFirst) {
  const int spectrum =
      Fft(Arrange(graph, Input({512, 4096}), {1, 0}).value(), {1});
  Output(spectrum);
  Output(Fft(Times(spectrum, spectrum), {1}, true));
  const Schedule schedule = Lowered();
  ASSERT_EQ(schedule.passes.size(), 1);
  EXPECT_EQ(schedule.passes[0].ColumnsOf(0),
            (plan::PerSide<bool>{true, false}));
  EXPECT_EQ(schedule.passes[0].ColumnsOf(2),
            (plan::PerSide<bool>{false, false}));
}

TEST_F(PlanningTest, RowsGoInTheOrderOfMemoryWhateverASmallArrayHas) {
  Output(Fft(Times(Input({256, 4096, 3}), Input({256, 1, 1})), {2}));
  EXPECT_THAT(Lowered().passes.front().tasks.front().lines, ElementsAre(1, 0));
}

TEST_F(PlanningTest, ALaterPassReadsAResultFromItsOutput) {
  const int spectrum = Fft(Times(Input({1024, 1024}), Input({1024})), {1});
  const int signal = OverlapAdd(graph, Input({1024, 1024}), 1, 256).value();
  for (const int each : {spectrum, signal}) {
    Output(each);
    Output(Slice(graph, each, 0, 1, 1, graph[each].shape[0], Boundary::kWrap)
               .value());
  }
  const Schedule schedule = Lowered();
  EXPECT_EQ(schedule.work_bytes, 0);
  EXPECT_EQ(absl::c_count_if(schedule.places,
                             [&](const std::optional<Place>& place) {
                               return place &&
                                      schedule.buffers[place->buffer].role ==
                                          Buffer::Role::kOutput;
                             }),
            2);
}

TEST_F(PlanningTest, ASolverStoresItsStateInThePlaceOfATransform) {
  int state = Input({512, 512});
  for (int step = 0; step < 4; ++step)
    state = Do(Op::kAdd,
               {state, Fft(Times(Fft(state, {0, 1}), state), {0, 1}, true)});
  Output(state);
  const Schedule schedule = Lowered();
  // The first transform's result, and one state.
  EXPECT_EQ(std::ranges::count(schedule.passes.back().accesses, false,
                               &Access::writes),
            2);
}

TEST_F(PlanningTest, NoPartTransformsLinesThatTheNextWouldNotRead) {
  const int x = Input({64, 4096});
  const Shape shape = {16, 4096};
  Output(AddTransform(graph, Times(x, x),
                      {.shape = shape,
                       .axes = {0, 1},
                       .stored_shapes = {{64, 4096}, shape}},
                      false, 1)
             .value());
  const Schedule schedule = Divided(graph, Division::kAxes, target);
  for (const Node& node : schedule.graph.nodes) {
    if (node.op == Op::kTransform) EXPECT_EQ(node.shape, shape);
  }
}

TEST_F(PlanningTest, AFiltersPassFinishesItForAllLines) {
  const int filter = Fft(Input({1, 256}), {1});
  const int phase = Apply(graph, Op::kExp, {filter}).value();
  Output(Fft(Times(Input({64, 256}), phase), {1}));
  const Schedule schedule = Lowered();
  ASSERT_EQ(schedule.passes.size(), 2);
  EXPECT_EQ(schedule.graph[schedule.passes.front().tasks.back().node].op,
            Op::kExp);
}

TEST_F(PlanningTest, ASmallPassIsSpreadOverManyUnits) {
  Output(Times(Input({128, 128}), Input({128})));
  EXPECT_EQ(MapLines(Lowered().passes.front(), target), kMapThreads);
}

TEST_F(PlanningTest, AThreadSharesTheLoadsOfManyTapsAmongItsFrames) {
  const int samples = Input({8199, 1024});
  int sum = AddConstant(graph, 0, Type::kSingle);
  for (int tap = 0; tap < 8; ++tap)
    sum =
        Do(Op::kAdd, {sum, Times(Slice(graph, samples, 0, tap, 1, 8192).value(),
                                 Input({1024}))});
  Output(Fft(sum, {1}));
  EXPECT_GT(Lowered().passes.front().run(), 1);
}

TEST_F(PlanningTest, OnlyAnIndexThatMayBeOutOfRangeIsReported) {
  const int x = Input({100});
  const int index = AddInput(graph, {7}, {plan::Scalar::kInt32}).value();
  Output(Gather(graph, x,
                {{0},
                 {Do(Op::kRemainder,
                     {index, AddInteger(graph, 100, Type::kInt32)})}})
             .value());
  EXPECT_FALSE(Lowered().report);
  Output(Gather(graph, x,
                {{0},
                 {Do(Op::kRemainder,
                     {index, AddInteger(graph, 101, Type::kInt32)})}})
             .value());
  EXPECT_TRUE(Lowered().report);
}

TEST_F(PlanningTest, NoPassGrowsWithTheGraph) {
  int x = Input({64, 256});
  const int state = x;
  for (int step = 0; step < 400; ++step) {
    x = Do(Op::kSine, {x});
    if (step >= 200) x = Do(Op::kAdd, {x, Fft(Times(x, state), {1})});
  }
  Output(x);
  for (const Pass& pass : Lowered().passes)
    EXPECT_LT(pass.instructions(), 4000);
}

TEST_F(PlanningTest, ACostlyFactorOfALargeArrayIsComputedOnce) {
  const int factor = Do(Op::kExp, {Input({4096})});
  Output(Fft(Times(Input({8192, 4096}), factor), {1}));
  EXPECT_THAT(Kinds(), ElementsAre(ElementsAre(kStore),
                                   ElementsAre(kTransform, kStore)));
}

TEST_F(PlanningTest, APlannedPassUsesItsOutputAsScratch) {
  Output(Filtered({1024, 1 << 16}));
  const Schedule schedule = Lowered();
  EXPECT_EQ(CountPasses(schedule), 3);
  EXPECT_EQ(schedule.work_bytes, 0);
  EXPECT_EQ(schedule.passes.front().planned.value().plan.problem.expressions,
            plan::Expressions{.product = true});
}

TEST_F(PlanningTest, AssemblyAddsAPassForPartialSums) {
  Output(Sum(graph, Fft(Input({4096, 256}), {1}), {0}, false).value());
  const Schedule schedule = Lowered();
  ASSERT_GT(schedule.passes.size(), 1);
  EXPECT_EQ(schedule.passes[0].tasks.back().kind, Task::Kind::kAccumulate);
  EXPECT_FALSE(schedule.passes[1].transforms());
}

TEST_F(PlanningTest, ThePassesOfASweepShareTheirThreadsAndARing) {
  target = plan::FindTarget("sm_90").value();
  const int x = Input({512, 256, 256});
  const int y = Input({512, 256, 256});
  Output(Fft(Times(Fft(x, {1, 2}), Fft(y, {1, 2})), {1, 2}, true));
  const Schedule schedule = Lowered();
  ASSERT_EQ(schedule.sweeps.size(), 1);
  EXPECT_LT(schedule.work_bytes, target.cache_bytes);
  const std::vector<JointShaping> shapings =
      JointShapingsOf(schedule, schedule.passes, target);
  ASSERT_FALSE(shapings.empty());
  for (const JointShaping& joint : shapings)
    EXPECT_EQ(std::ranges::count(joint.passes, joint.passes[0].threads,
                                 &Shaping::threads),
              3);
}

TEST_F(PlanningTest, TheFirstOfTwoLongTransformsTurnsTheLines) {
  const int columns = Fft(Input({16384, 512}), {0});
  const int shifted =
      Slice(graph, columns, 1, 1, 1, 512, Boundary::kWrap).value();
  Output(Arrange(graph, Fft(shifted, {0}, true), {1, 0}).value());
  const Schedule schedule = Lower(graph, target, {}, true).value();
  EXPECT_THAT(schedule.passes.front().tasks.back().place.layout.strides,
              ElementsAre(1, 16384));
}

TEST_F(PlanningTest, WhatSeveralTransformsShareIsComputedOnceAndHeld) {
  const int spectrum = Times(Fft(Input({512, 1024}), {1}), Input({1024}));
  for (int branch = 0; branch < 3; ++branch)
    Output(Fft(Times(spectrum, Input({1024})), {1}, true));
  EXPECT_THAT(Kinds(),
              ElementsAre(ElementsAre(kTransform, kHold, kTransform, kStore,
                                      kTransform, kStore, kTransform, kStore)));
  EXPECT_EQ(Lowered().work_bytes, 0);
}

TEST_F(PlanningTest, WhatIsHeldIsAlsoStoredForALaterPass) {
  const int spectrum = Times(Fft(Input({512, 1024}), {1}), Input({1024}));
  for (const int axis : {1, 1, 0})
    Output(Fft(Times(spectrum, Input({1024})), {axis}, true));
  EXPECT_THAT(Kinds(),
              ElementsAre(ElementsAre(kTransform, kHold, kStore, kTransform,
                                      kStore, kTransform, kStore),
                          ElementsAre(kTransform, kStore)));
}

TEST_F(PlanningTest, AHeldResultIsStoredOnlyInItsOutput) {
  const int spectrum = Times(Fft(Input({512, 1024}), {1}), Input({1024}));
  Output(spectrum);
  for (const int axis : {1, 1, 0})
    Output(Fft(Times(spectrum, Input({1024})), {axis}, true));
  EXPECT_EQ(Lowered().work_bytes, 0);
}

TEST_F(PlanningTest, ASmallTransformDoesNotLoopOverBands) {
  const std::vector<double> matrix(size_t{8} * 64, 1);
  Output(Fft(Banded(graph, Input({64, 256}), 0, 8, matrix).value(), {1}));
  EXPECT_THAT(Kinds(), ElementsAre(ElementsAre(kStore),
                                   ElementsAre(kTransform, kStore)));
}

TEST_F(PlanningTest, ASumOfFewColumnsLeavesATileItsNeighbours) {
  Output(Sum(graph, Fft(Input({4096, 256, 32}), {1}), {2}, false).value());
  EXPECT_EQ(Lowered().passes.front().chunks, 8);
}

TEST_F(PlanningTest, InterleavedPartsAreStoredInOnePass) {
  Output(Stack(graph, {Input({1024, 1024}), Input({1024, 1024})}, 2).value());
  EXPECT_THAT(Kinds(), ElementsAre(ElementsAre(kStore, kStore)));
}

TEST_F(PlanningTest, ATileWithNoRoomForItsExpressionIsCutAnotherWay) {
  target = plan::FindTarget("sm_90").value();
  target.group_lds_bytes = 64 << 10;
  const Layout doubles = {plan::Scalar::kDouble, /*complex=*/true};
  const int x = Do(Op::kExp, {AddInput(graph, {131, 20}, doubles).value()});
  Output(AddTransform(graph, x,
                      {.kind = plan::Kind::kComplexToReal,
                       .shape = {131, 39},
                       .axes = {0, 1},
                       .stored_shapes = {{131, 20}, {131, 39}}},
                      /*backward=*/true, 1)
             .value());
  EXPECT_EQ(CountPasses(Lowered()), 2);
}

TEST(TemporariesTest, OneTakesThePlaceOfAnotherThatIsDoneWith) {
  Schedule schedule = {.buffers = {{.end = 1000}, {.end = 300}, {.end = 700}}};
  for (int pass = 0; pass < 2; ++pass) {
    schedule.passes.push_back({.accesses = {{pass}, {pass + 1, true}}});
    schedule.sweeps.push_back({{.first_pass = pass}});
  }
  PlaceTemporaries(schedule);
  EXPECT_EQ(schedule.buffers[1].number, 1024);
  EXPECT_EQ(schedule.buffers[2].number, 0);
  EXPECT_EQ(schedule.work_bytes, 1324);
}

TEST_F(PlanningTest, ATransformIsPrunedToWhatIsReadAndWhatIsNotZero) {
  const int spectrum = Fft(Input({64, 64}), {0, 1});
  const auto corner = [&](int64_t row) {
    const int rows = Slice(graph, spectrum, 0, row, 1, 4).value();
    const int modes = Slice(graph, rows, 1, 0, 1, 6).value();
    const int tall =
        Slice(graph, modes, 0, -row, 1, 64, Boundary::kZero).value();
    return Slice(graph, tall, 1, 0, 1, 64, Boundary::kZero).value();
  };
  Output(Fft(Do(Op::kAdd, {corner(0), corner(60)}), {0, 1}, true));
  const Graph pruned = Pruned(graph);
  std::vector<Shape> shapes;
  for (const int number : NeededNodes(pruned)) {
    if (pruned[number].op != Op::kTransform) continue;
    shapes.push_back(pruned.OperandOf(pruned[number]).shape);
    shapes.push_back(pruned[number].shape);
  }
  EXPECT_THAT(shapes, ElementsAre(Shape{64, 64}, Shape{8, 6}, Shape{8, 6},
                                  Shape{64, 64}));
}

}  // namespace
}  // namespace morpho::graph
