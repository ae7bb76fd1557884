// From the recipe of a kernel to its IR.

export module morpho.codegen.generate.generator;

import morpho.codegen.ir;
import morpho.plan.kernel;

export namespace morpho::codegen {

// The IR of `kernel`, with its LDS laid out for the banks of `target`.
Program Generate(const plan::Kernel& kernel, const plan::Target& target);

}  // namespace morpho::codegen
