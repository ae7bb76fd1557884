// Removes what a program does not need.

export module morpho.codegen.ir.pruning;

import morpho.codegen.ir;

export namespace morpho::codegen {

// `program` with only the instructions and tables that its effects depend on.
Program Pruned(Program program);

}  // namespace morpho::codegen
