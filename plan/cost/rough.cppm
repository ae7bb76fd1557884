// Counts for a pass that has no kernel yet, from its size and factors alone.

module;

#include <cstdint>

export module morpho.plan.cost.rough;

import morpho.plan.problem;
import morpho.plan.target;
import morpho.plan.tree.factoring;

export namespace morpho::plan {

// The arithmetic instructions of a butterfly of `radix`, per element.
double ButterflyOperations(int64_t radix);

// What a factoring asks of a workgroup.
struct RoughCounts {
  // The elements that a line takes in LDS.
  int64_t footprint = 1;
  int steps = 0;
  // Per element of the length: trips through LDS, and instructions.
  double exchanges = 0;
  double operations = 0;
};
RoughCounts RoughCountsOf(const Factoring& factoring);

// A pass of which only the size is known.
struct RoughPass {
  Scalar precision = Scalar::kSingle;
  // Over the whole batch, and in one line.
  double elements = 1;
  int64_t line_elements = 1;
  RoughCounts counts;
  // On each side, whether a line is contiguous; if not, neighbouring lines are.
  PerSide<bool> rows;
};

// Its cycles, were the pass shaped well.
double Cycles(const RoughPass& rough, const Target& target);

}  // namespace morpho::plan
