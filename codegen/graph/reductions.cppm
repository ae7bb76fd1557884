// The reductions whose terms lie with different threads. Each thread first
// takes its own, and they are then combined through LDS in a fixed order.

module;

#include <span>

export module morpho.codegen.graph.reductions;

import morpho.codegen.graph.workgroup;

export namespace morpho::codegen {

// Leaves the results of `tasks` for each line in LDS. Their threads take the
// same elements, and so share their loads.
void ReduceAlongLines(Workgroup& group, std::span<const int> tasks);

// What follows the last turn of a total.
void StoreTotal(Workgroup& group, int index);

}  // namespace morpho::codegen
