// The kernel for a pass of a node that has its own.

export module morpho.codegen.nonuniform.kernels;

export import morpho.codegen.graph.pass;
import morpho.graph.planning.schedule;

export namespace morpho::codegen {

// `aligned` is as for Arrays.
GraphKernel GenerateOwnKernel(const graph::Schedule& schedule,
                              const graph::Pass& pass,
                              const plan::Target& target, bool aligned);

}  // namespace morpho::codegen
