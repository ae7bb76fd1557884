module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.runtime.graph_kernels;

import morpho.assign.kernels;
import morpho.graph.joint_shaping;
import morpho.graph.partition;
import morpho.runtime.gpu.compiler;

namespace morpho::runtime {
namespace {

constexpr int kMostCompiles = 8;
// They have 4 KiB in all.
constexpr size_t kMostParameters = 480;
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

ChosenKernel Generate(const graph::Schedule& schedule,
                      const graph::Sweep& sweep,
                      std::span<const graph::Shaping> shapings,
                      const plan::Target& target, bool aligned) {
  ChosenKernel chosen;
  codegen::Entry& entry = chosen.entry;
  for (const graph::Pass& pass : schedule.PassesOf(sweep)) {
    const graph::Shaping& shaping = shapings[chosen.passes.size()];
    codegen::GraphKernel kernel =
        codegen::Generate(schedule, pass, shaping, target, aligned);
    chosen.passes.push_back(
        {kernel.numbers, kernel.groups, WordsFor(kernel, shaping)});
    entry.passes.push_back(std::move(kernel.program));
  }
  if (!sweep.joint()) return chosen;
  entry.dispatcher = codegen::GenerateDispatcher(
      sweep.launching,
      std::vector<codegen::DispatchedPass>(
          sweep.pass_count, {.groups = std::nullopt, .finds_slice = true}),
      entry.passes);
  entry.dispatcher->occupancy =
      std::ranges::min_element(entry.passes, {}, &codegen::Program::occupancy)
          ->occupancy;
  return chosen;
}

bool Fits(const ChosenKernel& kernel, const graph::Sweep& sweep,
          const plan::Target& target) {
  if (kernel.entry.lds_bytes() > target.group_lds_bytes) return false;
  int64_t round_groups = 0;
  for (const ChosenKernel::Pass& pass : kernel.passes)
    round_groups += pass.groups / sweep.slices;
  return !sweep.joint() ||
         (codegen::SignatureOf(kernel.entry).size() <= kMostParameters &&
          round_groups * sweep.rounds() <=
              assign::MaxGroups(kernel.entry.threads(), target));
}

}  // namespace

absl::StatusOr<graph::Schedule> ScheduleFor(const graph::Graph& graph,
                                            const plan::Target& target) {
  MORPHO_ASSIGN_OR_RETURN(graph::Schedule schedule,
                          graph::Partition(graph, target, /*hopes=*/true));
  for (const graph::Sweep& sweep : schedule.sweeps) {
    const graph::Pass& pass = schedule.passes[sweep.first_pass];
    const bool sure =
        pass.plain || (!sweep.joint() && graph::CanShape(schedule, pass, target,
                                                         /*hopes=*/false));
    if (!sure && !ChooseKernel(schedule, sweep, target, /*aligned=*/true,
                               /*compiles=*/false)
                      .ok())
      return graph::Partition(graph, target, /*hopes=*/false);
  }
  return schedule;
}

absl::StatusOr<ChosenKernel> ChooseKernel(const graph::Schedule& schedule,
                                          const graph::Sweep& sweep,
                                          const plan::Target& target,
                                          bool aligned, bool compiles) {
  std::optional<ChosenKernel> best;
  int least_scratch = 0;
  int compiled = 0;
  for (const graph::JointShaping& joint :
       graph::JointShapingsOf(schedule, schedule.PassesOf(sweep), target)) {
    ChosenKernel kernel =
        Generate(schedule, sweep, joint.passes, target, aligned);
    if (!Fits(kernel, sweep, target)) continue;
    codegen::Entry& entry = kernel.entry;
    MORPHO_RETURN_IF_ERROR(codegen::Verify(entry));
    if (!compiles) return kernel;
    codegen::Program& program =
        entry.dispatcher ? *entry.dispatcher : entry.passes.front();
    // With fewer waves, a thread has more registers.
    for (; program.occupancy > 0 && compiled++ < kMostCompiles;
         program.occupancy = program.occupancy * 3 / 4) {
      program.simd_waves =
          plan::SimdWaves(program.threads, program.occupancy, target);
      MORPHO_ASSIGN_OR_RETURN(
          const std::shared_ptr<const Binary> binary,
          CompileAndHold(codegen::Print({&entry, 1}), target.name));
      kernel.binary = binary;
      const auto [registers, scratch] =
          ResourcesOf(*binary, 0, target.name).value_or(Resources());
      if (scratch <= (target.shuns_scratch ? 0 : kHarmlessScratchBytes))
        return kernel;
      if (!best || scratch < least_scratch) {
        best = kernel;
        least_scratch = scratch;
      }
      // Only accumulation registers could then take what is spilled.
      if (registers >= target.thread_registers &&
          target.callee_accumulators == 0)
        break;
    }
    if (compiled >= kMostCompiles) break;
  }
  if (!best)
    return absl::InternalError(
        "a pass of the graph has no kernel that fits the LDS");
  return *std::move(best);
}

}  // namespace morpho::runtime
