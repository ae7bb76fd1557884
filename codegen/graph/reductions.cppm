// The reductions whose terms lie with different threads. Each thread first
// takes its own, and they are then combined through LDS in a fixed order.

export module morpho.codegen.graph.reductions;

import morpho.codegen.graph.workgroup;

export namespace morpho::codegen {

// Leaves the result of task `index` for each line in LDS.
void ReduceAlongLines(Workgroup& group, int index);

// What follows the last turn of a total.
void StoreTotal(Workgroup& group, int index);

}  // namespace morpho::codegen
