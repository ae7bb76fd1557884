// The kernel for one pass of a graph.

module;

#include <cstdint>

export module morpho.codegen.graph.pass;

import morpho.codegen.ir;
export import morpho.codegen.graph.arrays;
import morpho.graph.planning.shaping;

export namespace morpho::codegen {

struct GraphKernel {
  // Its LDS may be more than the target has, unless the shaping always fits.
  Program program;
  Numbers numbers;
  int64_t groups = 1;
};

// `aligned` is as for Arrays.
GraphKernel Generate(const graph::Schedule& schedule, graph::Pass pass,
                     const graph::Shaping& shaping, const plan::Target& target,
                     bool aligned);

}  // namespace morpho::codegen
