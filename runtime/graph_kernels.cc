module;

#include <memory>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.runtime.graph_kernels;

import morpho.codegen;
import morpho.graph.shaping;
import morpho.runtime.gpu.compiler;

namespace morpho::runtime {
namespace {

constexpr int kMostCompiles = 8;

}  // namespace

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
    if (!compiles) return ChosenKernel{std::move(kernel)};
    // With half the waves, a thread has twice the registers.
    for (; program.occupancy > 0 && compiled++ < kMostCompiles;
         program.occupancy /= 2) {
      program.simd_waves =
          plan::SimdWaves(program.threads, program.occupancy, target);
      const codegen::Entry entry = {{program}};
      MORPHO_ASSIGN_OR_RETURN(
          const std::shared_ptr<const Binary> binary,
          CompileAndHold(codegen::Print({&entry, 1}), target.name));
      const int scratch = target.shuns_scratch
                              ? ResourcesOf(*binary, 0, target.name)
                                    .value_or(Resources())
                                    .scratch_bytes
                              : 0;
      if (scratch == 0) return ChosenKernel{std::move(kernel), binary};
      if (best && scratch >= least_scratch) continue;
      best = {kernel, binary};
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
