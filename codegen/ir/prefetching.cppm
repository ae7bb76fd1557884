// Begins a step's reads of tables before the barrier that precedes it. They
// then travel while the workgroup waits, and in registers that the exchange has
// just left empty.

module;

#include <map>

export module morpho.codegen.ir.prefetching;

import morpho.codegen.ir;

export namespace morpho::codegen {

// Enough for the twiddles of a butterfly, which are live beside all its data
// anyway.
inline constexpr int kPrefetchedRegisters = 16;

// `program` with the first reads of tables after each barrier moved in front of
// it, as many as fill `registers`.
Program Prefetched(Program program, int registers);

// `program`, of a graph, with the loads of some arrays moved up. For each pair
// of `aliases`, those through the second go in front of the barrier that
// follows those through the first.
Program LoadedAhead(Program program, const std::map<int, int>& aliases);

}  // namespace morpho::codegen
