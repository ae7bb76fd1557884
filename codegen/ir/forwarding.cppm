// Keeps in registers what a lone thread would pass to itself through LDS.

export module morpho.codegen.ir.forwarding;

import morpho.codegen.ir;

export namespace morpho::codegen {

// `program`, which has one thread and no blocks, with no LDS and no barriers;
// or as it is, unless each access to LDS always happens at a constant address.
Program Forwarded(Program program);

}  // namespace morpho::codegen
