// The tasks that write elements, or sums of them, to memory.

module;

#include <span>

export module morpho.codegen.graph.stores;

import morpho.codegen.graph.workgroup;

export namespace morpho::codegen {

// One turn of `tasks`, whose threads take the same elements.
void Drain(Workgroup& group, std::span<const int> tasks);

// What follows the last turn of sums that have waited in LDS.
void StoreSumsFromLds(Workgroup& group, int index);

}  // namespace morpho::codegen
