// What the kernels of graphs look like: for AMD's chips, and for a new batch.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

import morpho.codegen;
import morpho.runtime.child.compiler;
import morpho.runtime.gpu.compiler;
import morpho.runtime.gpu.rocm;
import morpho.runtime.kernels.sweep_kernels;
import morpho.test.graph_jobs;

namespace morpho::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

void ForEachKernel(const graph::Graph& graph, const plan::Target& target,
                   bool compiles,
                   const std::function<void(const std::string&)>& visit) {
  const graph::Schedule schedule = runtime::ScheduleFor(graph, target).value();
  for (const graph::Sweep& sweep : schedule.sweeps) {
    const runtime::Kernels chosen =
        runtime::KernelsOf(schedule, sweep, target, compiles).value();
    absl::c_for_each(codegen::PrintEach(chosen.entries), visit);
  }
}

std::string SourceOf(const graph::Graph& graph, const char* target) {
  std::string all;
  ForEachKernel(graph, plan::FindTarget(target).value(), /*compiles=*/false,
                [&](const std::string& source) { all += source; });
  return all;
}

TEST(GraphKernels, NeedNoScratchMemoryOnAmd) {
  for (const char* name : {"gfx90a", "gfx942", "gfx1100"}) {
    for (const auto& job : GraphJobs()) {
      ForEachKernel(
          job(512), plan::FindTarget(name).value(), /*compiles=*/true,
          [&](const std::string& source) {
            EXPECT_EQ(runtime::ResourcesOf(
                          runtime::CompileOnce(source, name).value(), 0, name)
                          .value()
                          .scratch_bytes,
                      0)
                << name << ", job " << &job - GraphJobs().data();
          });
    }
  }
}

TEST(GraphKernels, CompileInAChildAsTheyDoHere) {
  const std::string path = runtime::OpenHiprtc().value().Path();
  const std::vector<std::string> flags = {"--offload-arch=gfx942", "-O3",
                                          "-fno-slp-vectorize"};
  ForEachKernel(
      Synthesis(512), plan::FindTarget("gfx942").value(), /*compiles=*/false,
      [&](const std::string& source) {
        const auto registers = [](const runtime::Binary& binary) {
          return runtime::ResourcesOf(binary, 0, "gfx942").value().registers;
        };
        EXPECT_EQ(
            registers(
                {.code =
                     runtime::CompileInChild({path}, source, flags).value()}),
            registers(runtime::CompileOnce(source, "gfx942").value()));
      });
  EXPECT_EQ(runtime::CompileInChild({path}, "#error", flags), std::nullopt);
  EXPECT_EQ(runtime::CompileInChild({"/no/library"}, "", flags), std::nullopt);
}

TEST(GraphKernels, AreTheSameForANewBatch) {
  for (const char* name : {"gfx942", "sm_90"}) {
    for (const auto& job : GraphJobs()) {
      std::set<std::string> sets;
      // A size class of one job ends near 372.
      for (int64_t batch = 380; batch < 500; batch += 13)
        sets.insert(SourceOf(job(batch), name));
      EXPECT_EQ(sets.size(), 1)
          << name << ", job " << &job - GraphJobs().data();
    }
  }
}

TEST(GraphKernels, PackTheirArithmeticInLoopsToo) {
  EXPECT_THAT(SourceOf(Synthesis(512), "gfx942"), HasSubstr("Pair v"));
}

TEST(GraphKernels, LookAheadOnlyWithAnInstructionAndMuchData) {
  const auto looks_ahead = HasSubstr("Prefetch(table");
  EXPECT_THAT(SourceOf(LongConvolutionGradients(512), "sm_90"), looks_ahead);
  EXPECT_THAT(SourceOf(LongConvolutionGradients(2), "sm_90"), Not(looks_ahead));
  EXPECT_THAT(SourceOf(LongConvolutionGradients(512), "gfx942"),
              Not(looks_ahead));
}

TEST(GraphKernels, TransformInPlaceWithinASweep) {
  const graph::Schedule schedule =
      runtime::ScheduleFor(Correlation(512), plan::FindTarget("sm_90").value())
          .value();
  ASSERT_EQ(schedule.sweeps.size(), 1);
  const graph::Pass& middle = schedule.passes.at(1);
  EXPECT_EQ(
      std::ranges::count(middle.accesses, middle.tasks.back().place.buffer,
                         &graph::Access::buffer),
      2);
}

}  // namespace
}  // namespace morpho::test
