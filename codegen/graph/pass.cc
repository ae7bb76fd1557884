module;

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

module morpho.codegen.graph.pass;

import morpho.codegen.graph.tasks;
import morpho.codegen.graph.workgroup;
import morpho.codegen.ir.pairing;
import morpho.codegen.ir.prefetching;
import morpho.graph.planning.joint_shaping;

namespace morpho::codegen {

GraphKernel Generate(const graph::Schedule& schedule, graph::Pass pass,
                     const graph::Shaping& shaping, const plan::Target& target,
                     bool aligned) {
  const std::vector<plan::Kernel> kernels = graph::KernelsOf(shaping, target);
  const auto occupancy = [&](int64_t lds_bytes) {
    return graph::OccupancyOf(shaping, lds_bytes, target);
  };
  if (pass.slice_axes > 0)
    pass = graph::WithWholeSlices(std::move(pass), shaping.lines);
  // Runs of frames are as long as they can be while every unit has its fill.
  if (pass.reach)
    pass.chunks =
        std::clamp<int64_t>(target.units * occupancy(shaping.lds_bytes) *
                                shaping.lines / pass.Count(false),
                            1, pass.chunks);
  int exchange_bytes = 0;
  for (const plan::Kernel& each : kernels)
    exchange_bytes = std::max(exchange_bytes, each.lds.bytes);
  GraphKernel kernel;
  for (Requirements assumed;;) {
    Workgroup group(schedule, pass, shaping, exchange_bytes, aligned, assumed);
    kernel = {WriteTasks(group, kernels, target), group.arrays.numbers(),
              plan::DivideUp(pass.lines(), shaping.lines) *
                  std::ssize(pass.Strands())};
    if (std::exchange(assumed, group.requirements()) == group.requirements())
      break;
  }
  Program& program = kernel.program;
  if (plan::Packs(pass.precision, target) && pass.transforms())
    program = Paired(std::move(program));
  const int resident = occupancy(program.lds_bytes);
  // No other workgroup hides the latency of one that has a unit to itself.
  program = Prefetched(std::move(program),
                       (resident == 1 ? 2 : 1) * kPrefetchedRegisters);
  program.occupancy = resident;
  program.simd_waves =
      plan::SimdWaves(program.threads, program.occupancy, target);
  return kernel;
}

}  // namespace morpho::codegen
