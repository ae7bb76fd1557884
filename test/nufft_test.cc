// The non-uniform FFT through C++ and C, and its kernels. api/python/tests has
// its seeded problems.

#include "morpho/nufft.h"

#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdlib>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "absl/algorithm/container.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "morpho.h"
#include "morpho/graph.h"

import morpho.check.nufft_checks;
import morpho.check.trial;
import morpho.codegen;
import morpho.graph.arguments;
import morpho.graph.nonuniform.transforms;
import morpho.runtime;
import morpho.runtime.gpu.compiler;
import morpho.runtime.kernels.sweep_kernels;

namespace morpho::test {
namespace {

using graph::Type;
using ::testing::HasSubstr;
using Complex = std::complex<float>;

// Sorting, the transform and its adjoint.
graph::Graph GraphOf(const graph::Nufft& nufft, int64_t count, int64_t batch) {
  graph::Graph graph;
  graph::Points points;
  for (int axis = 0; axis < nufft.rank(); ++axis)
    points.coordinates.push_back(
        graph::AddInput(graph, {count}, {nufft.precision}).value());
  const graph::GriddedNufft gridded =
      graph::Gridded(nufft, count, 0, {}, INT64_MAX).value();
  points.sorted = graph::AddSorting(graph, gridded, points).value();
  int data =
      graph::AddInput(graph, {batch, count}, {nufft.precision, true}).value();
  for (const bool adjoint : {nufft.type == 2, nufft.type == 1}) {
    data = graph::AddNufft(graph, gridded, points, data, adjoint).value();
    EXPECT_TRUE(graph::AddOutput(graph, data, {nufft.precision, true}).ok());
  }
  return graph;
}

std::set<std::string> SourcesOf(const graph::Graph& graph, const char* name,
                                bool only_own) {
  const plan::Target target = plan::FindTarget(name).value();
  const graph::Schedule schedule = runtime::ScheduleFor(graph, target).value();
  std::set<std::string> sources;
  for (const graph::Sweep& sweep : schedule.sweeps) {
    if (!only_own || schedule.passes[sweep.first_pass].has_own_kernel())
      absl::c_move(codegen::PrintEach(
                       runtime::KernelsOf(schedule, sweep, target, only_own)
                           .value()
                           .entries),
                   std::inserter(sources, sources.end()));
  }
  return sources;
}

TEST(NufftTest, EachTypeAndItsAdjointGiveTheDirectSums) {
  for (int type = 1; type <= 3; ++type) {
    const check::Finding finding =
        check::TryNufft(
            *runtime::DefaultDevice().value(),
            {.type = type, .modes = {9, 14}, .batch = 2, .tolerance = 1e-4},
            200)
            .value();
    EXPECT_LE(finding.error, finding.bound) << type;
  }
}

TEST(NufftTest, ManyPointsAreGatheredBackIntoOrder) {
  graph::GriddedNufft nufft =
      graph::Gridded({.type = 2, .modes = {1}, .real = true}, 3, 0, {},
                     INT64_MAX)
          .value();
  nufft.modes = {3};
  std::array<std::array<float, 3>, 2> results;
  for (const bool has_ranks : {false, true}) {
    nufft.gridding.has_ranks = has_ranks;
    graph::Graph graph;
    graph::Points points = {
        {graph::AddTable(graph, {3}, Type::kSingle, false, {3, 0, 1}).value()}};
    points.sorted = graph::AddSorting(graph, nufft, points).value();
    const int ones =
        graph::AddTable(graph, {3}, Type::kSingle, false, {1, 1, 1}).value();
    ASSERT_TRUE(graph::AddOutput(
                    graph,
                    graph::AddNufft(graph, nufft, points, ones, false).value(),
                    {})
                    .ok());
    runtime::Device& device = *runtime::DefaultDevice().value();
    const runtime::Executable executable(
        device, runtime::ScheduleFor(graph, device.target()).value());
    ASSERT_TRUE(
        executable.Execute({.output = {results[has_ranks].data()}}).ok());
  }
  EXPECT_EQ(results[0], results[1]);
  EXPECT_NEAR(results[1][0], 1 + 2 * std::cos(3), 1e-5);
}

TEST(NufftTest, NewPointsReplaceTheOldAndABadOneIsNamed) {
  Nufft nufft = Nufft::Create({.modes = {3}, .domain = Domain::kReal}).value();
  std::array<float, 2> points = {0, 1};
  const std::array<float, 2> values = {2, 1};
  std::array<Complex, 3> modes;
  EXPECT_THAT(nufft.Execute(values.data(), modes.data()).message(),
              HasSubstr("no points"));
  for (const auto& [count, second] :
       {std::pair(2, 1.0F), {2, -2.0F}, {1, 0.0F}, {0, 0.0F}}) {
    points[1] = second;
    ASSERT_TRUE(nufft.SetPoints({count, {points.data()}}).ok());
    ASSERT_TRUE(nufft.Execute(values.data(), modes.data()).ok());
    const Complex expected =
        (count > 0 ? 2.0F : 0) + (count > 1 ? std::polar(1.0F, second) : 0);
    EXPECT_LT(std::abs(modes[2] - expected), 1e-5) << count;
  }
  points[0] = NAN;
  EXPECT_THAT(nufft.SetPoints({2, {points.data()}}).message(),
              HasSubstr("not finite"));
  EXPECT_THAT(nufft.SetPoints({2, {nullptr}}).message(), HasSubstr("null"));
  EXPECT_THAT(nufft.SetPoints({-1, {points.data()}}).message(),
              HasSubstr("number of points"));
  EXPECT_THAT(nufft.SetPoints({2}).message(),
              HasSubstr("arrays of coordinates"));
  EXPECT_FALSE(nufft.Execute(values.data(), modes.data()).ok());
}

TEST(NufftTest, AGraphFusesIt) {
  Graph graph;
  const Expression x = graph.Input({1}, {.domain = Domain::kReal});
  graph.Output((graph.Input({2}) * 2).Nufft({.type = 2, .modes = {2}}, {x}));
  const float point = 0.5;
  const std::array<Complex, 2> modes = {1, 0};
  Complex value;
  ASSERT_TRUE(GraphPlan::Create(graph)
                  .value()
                  .Execute({&point, modes.data()}, {&value})
                  .ok());
  EXPECT_LT(std::abs(value - std::polar(2.0F, point)), 1e-5);
}

TEST(NufftTest, CHasIt) {
  morpho_nufft_problem problem = {
      .size = sizeof(problem), .rank = 1, .type = 3};
  morpho_nufft* nufft = nullptr;
  ASSERT_EQ(morpho_nufft_create(&problem, &nufft), MORPHO_OK);
  const std::array<float, 2> places = {10, 0.25};
  const std::array<const void*, 2> arrays = {&places[0], &places[1]};
  EXPECT_NE(
      morpho_nufft_set_points(nufft, 1, arrays.data(), 1, nullptr, nullptr),
      MORPHO_OK);
  ASSERT_EQ(
      morpho_nufft_set_points(nufft, 1, arrays.data(), 1, &arrays[1], nullptr),
      MORPHO_OK);
  std::array<Complex, 3> values = {1};
  ASSERT_EQ(morpho_nufft_execute(nufft, values.data(), &values[1], nullptr),
            MORPHO_OK);
  ASSERT_EQ(
      morpho_nufft_execute_adjoint(nufft, &values[1], &values[2], nullptr),
      MORPHO_OK);
  EXPECT_LT(std::abs(values[1] - std::polar(1.0F, 2.5F)) +
                std::abs(values[2] - values[0]),
            1e-5);
  morpho_nufft_destroy(nufft);
  problem.tolerance = 1e-9;
  EXPECT_NE(morpho_nufft_create(&problem, &nufft), MORPHO_OK);
  EXPECT_EQ(nufft, nullptr);
}

TEST(NufftTest, ItsKernelsAreTheSameForNewNumbersOfPoints) {
  const graph::Nufft nufft = {.modes = {320, 320}, .tolerance = 1e-4};
  std::set<std::set<std::string>> sets;
  for (const int64_t count : {140000, 171717, 200001, 257280})
    sets.insert(SourcesOf(GraphOf(nufft, count, 4), "gfx942", false));
  EXPECT_EQ(sets.size(), 1);
}

TEST(NufftTest, ItsKernelsNeedNoScratchMemoryOnAmd) {
  for (const char* name : {"gfx942", "gfx1100"}) {
    for (const auto& [nufft, count, batch] :
         {std::tuple<graph::Nufft, int64_t, int64_t>(
              {.modes = {320, 320}, .tolerance = 1e-4}, 250000, 32),
          {{.type = 2, .modes = {192, 192, 192}, .tolerance = 1e-3},
           8000000,
           4},
          {{.modes = {1000000}, .precision = Type::kDouble, .tolerance = 1e-9},
           10000000,
           1},
          {{.modes = {1024, 1024},
            .precision = Type::kDouble,
            .tolerance = 1e-12},
           1000000,
           3},
          {{.modes = {1100, 1100, 1100},
            .precision = Type::kDouble,
            .tolerance = 1e-14},
           100000,
           2}}) {
      for (const std::string& source :
           SourcesOf(GraphOf(nufft, count, batch), name, true))
        EXPECT_EQ(runtime::ResourcesOf(
                      runtime::CompileOnce(source, name).value(), 0, name)
                      .value()
                      .scratch_bytes,
                  0)
            << name << ", " << count << " points";
    }
  }
}

}  // namespace
}  // namespace morpho::test
