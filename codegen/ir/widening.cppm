// Makes one access of two whose addresses are neighbours.

export module morpho.codegen.ir.widening;

import morpho.codegen.ir;

export namespace morpho::codegen {

// `program`, which has no block, with accesses of 8 and 16 bytes wherever a
// thread moves that much in halves. They begin at multiples of their size,
// counted in LDS from its start, and elsewhere from where the workgroup's part
// of the array does.
Program Widened(Program program);

}  // namespace morpho::codegen
