// Packed f32. Some GPUs add or multiply two floats in one instruction, if each
// operand's two lie in one pair of registers. The instruction can swap, repeat
// and negate them for nothing, so a complex sum, a product with i or a real,
// and each half of a complex product take one instruction instead of two.
//
// Pairing comes after the builder has folded all that it can, which is more for
// single numbers than for pairs. It changes no result.

export module morpho.codegen.ir.pairing;

import morpho.codegen.ir;

export namespace morpho::codegen {

// `program`, which is in single precision, with neighbouring operations made
// one wherever that needs no moves between registers.
Program Paired(Program program);

}  // namespace morpho::codegen
