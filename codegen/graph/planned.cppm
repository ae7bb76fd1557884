// The kernels of a transform that the planner cuts. They are a plan's own, with
// its digits, sweeps and buffers; but the first may take its elements from an
// expression, the last may hand them to stores, and the middle one of a round
// trip works out what lies between the two transforms.

export module morpho.codegen.graph.planned;

export import morpho.codegen.graph.pass;
import morpho.graph.planning.schedule;

export namespace morpho::codegen {

// Pass `index` of `plan`, which is that of `pass` or can stand in for it.
// `aligned` is as for Arrays.
GraphKernel Generate(const graph::Schedule& schedule, const graph::Pass& pass,
                     const assign::Plan& plan, int index,
                     const plan::Target& target, bool aligned);

}  // namespace morpho::codegen
