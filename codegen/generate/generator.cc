module;

#include <optional>
#include <utility>
#include <vector>

module morpho.codegen.generate.generator;

import morpho.codegen.generate.global_memory;
import morpho.codegen.generate.steps;
import morpho.codegen.generate.tile;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.index;
import morpho.codegen.ir.pairing;
import morpho.codegen.ir.prefetching;
import morpho.codegen.ir.widening;

namespace morpho::codegen {

Program Generate(const plan::Kernel& kernel, const plan::Problem& problem,
                 const plan::Target& target) {
  Builder builder(kernel.precision);
  Indexer indexer(builder);
  return Generate(kernel, problem, target, builder, indexer, {});
}

Program Generate(const plan::Kernel& kernel, const plan::Problem& problem,
                 const plan::Target& target, Builder& builder, Indexer& indexer,
                 const Ports& ports) {
  Tile tile(kernel, builder, indexer, problem.window, std::nullopt,
            ports.product);
  std::vector<Round> last = GenerateSteps(tile, [&](std::vector<Round>& first) {
    ports.load ? SupplyRounds(tile, first, ports.load)
               : LoadRounds(tile, first);
  });
  if (ports.store) {
    std::vector<Port> results = YieldRounds(tile, last);
    ports.store(results);
  } else {
    StoreRounds(tile, last);
  }

  Program program = std::move(builder).Finish();
  if (kernel.packed) program = Paired(std::move(program));
  for (const plan::Side side : plan::kSides)
    program.callbacks[side] = kernel.accesses[side].callback;
  if (kernel.widens) program = Widened(std::move(program));
  program = Prefetched(std::move(program), kPrefetchedRegisters);
  program.threads = kernel.threads;
  program.lds_bytes = kernel.lds.bytes;
  program.occupancy = kernel.occupancy;
  program.callback_sources = problem.callback_sources;
  const auto has = [&](plan::Callback callback) {
    return (program.callbacks.input == callback) +
           (program.callbacks.output == callback);
  };
  // A callback must not be made to spill.
  if (has(plan::Callback::kNone) == 2)
    program.simd_waves =
        plan::SimdWaves(kernel.threads, kernel.occupancy, target);
  if (has(plan::Callback::kPointer) > 0) {
    program.callee_registers = target.callee_registers;
    program.callee_accumulators = target.callee_accumulators;
  }
  return program;
}

}  // namespace morpho::codegen
