// From a kernel to its IR.

export module morpho.codegen.generate.generator;

import morpho.codegen.ir;
import morpho.plan.kernel;

export namespace morpho::codegen {

// The IR of `kernel`, a pass of `problem` that was shaped for `target`.
Program Generate(const plan::Kernel& kernel, const plan::Problem& problem,
                 const plan::Target& target);

}  // namespace morpho::codegen
