module;

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.runtime.graph_kernels;

import morpho.codegen;
import morpho.graph.partition;
import morpho.graph.shaping;
import morpho.runtime.gpu.compiler;

namespace morpho::runtime {
namespace {

constexpr int kMostCompiles = 8;
// Where scratch memory is cheap. A sine keeps about this much there, for huge
// arguments.
constexpr int kHarmlessScratchBytes = 48;

std::string WordsFor(const codegen::GraphKernel& kernel,
                     const graph::Shaping& shaping) {
  std::string words =
      absl::StrCat(kernel.groups, " groups of ", shaping.threads, " threads, ",
                   kernel.program.lds_bytes, " bytes of LDS");
  for (size_t index = 0; index < shaping.shapes.size(); ++index)
    absl::StrAppend(&words, index == 0 ? "; steps " : ", ",
                    plan::StepsToString(plan::Lower(
                        shaping.routes[index], shaping.shapes[index].outline)));
  return words;
}

}  // namespace

absl::StatusOr<graph::Schedule> ScheduleFor(const graph::Graph& graph,
                                            const plan::Target& target) {
  MORPHO_ASSIGN_OR_RETURN(graph::Schedule schedule,
                          graph::Partition(graph, target, /*hopes=*/true));
  for (const graph::Pass& pass : schedule.passes) {
    if (!pass.plain &&
        !graph::CanShape(schedule, pass, target, /*hopes=*/false) &&
        !ChooseKernel(schedule, pass, target, /*aligned=*/true,
                      /*compiles=*/false)
             .ok())
      return graph::Partition(graph, target, /*hopes=*/false);
  }
  return schedule;
}

absl::StatusOr<ChosenKernel> ChooseKernel(const graph::Schedule& schedule,
                                          const graph::Pass& pass,
                                          const plan::Target& target,
                                          bool aligned, bool compiles) {
  std::optional<ChosenKernel> best;
  int least_scratch = 0;
  int compiled = 0;
  for (const graph::Shaping& shaping :
       graph::ShapingsOf(schedule, pass, target)) {
    codegen::GraphKernel kernel =
        codegen::Generate(schedule, pass, shaping, target, aligned);
    codegen::Program& program = kernel.program;
    if (program.lds_bytes > target.group_lds_bytes) continue;
    MORPHO_RETURN_IF_ERROR(codegen::Verify(program));
    const std::string words = WordsFor(kernel, shaping);
    if (!compiles) return ChosenKernel{std::move(kernel), words};
    // With fewer waves, a thread has more registers.
    for (; program.occupancy > 0 && compiled++ < kMostCompiles;
         program.occupancy = program.occupancy * 3 / 4) {
      program.simd_waves =
          plan::SimdWaves(program.threads, program.occupancy, target);
      const codegen::Entry entry = {{program}};
      MORPHO_ASSIGN_OR_RETURN(
          const std::shared_ptr<const Binary> binary,
          CompileAndHold(codegen::Print({&entry, 1}), target.name));
      const int scratch = ResourcesOf(*binary, 0, target.name)
                              .value_or(Resources())
                              .scratch_bytes;
      if (scratch <= (target.shuns_scratch ? 0 : kHarmlessScratchBytes))
        return ChosenKernel{std::move(kernel), words, binary};
      if (best && scratch >= least_scratch) continue;
      best = {kernel, words, binary};
      least_scratch = scratch;
    }
    if (compiled >= kMostCompiles) break;
  }
  if (!best)
    return absl::InternalError(
        "a pass of the graph has no kernel that fits the LDS");
  return *std::move(best);
}

}  // namespace morpho::runtime
