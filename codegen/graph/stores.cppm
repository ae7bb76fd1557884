// The tasks that write elements, or sums of them, to memory.

module;

export module morpho.codegen.graph.stores;

import morpho.codegen.graph.workgroup;

export namespace morpho::codegen {

// One turn of task `index`.
void Drain(Workgroup& group, int index);

// What follows the last turn of a total: the threads' own are added in a fixed
// order.
void StoreTotal(Workgroup& group, int index);

}  // namespace morpho::codegen
