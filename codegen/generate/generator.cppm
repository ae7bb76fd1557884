// From a kernel to its IR.

export module morpho.codegen.generate.generator;

import morpho.codegen.generate.tile;
import morpho.codegen.ir;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.index;
import morpho.plan.kernel;

export namespace morpho::codegen {

// The IR of `kernel`, a pass of `problem` that was shaped for `target`.
Program Generate(const plan::Kernel& kernel, const plan::Problem& problem,
                 const plan::Target& target);

// The same with `ports`, whose handlers write to `builder`.
Program Generate(const plan::Kernel& kernel, const plan::Problem& problem,
                 const plan::Target& target, Builder& builder, Indexer& indexer,
                 const Ports& ports);

}  // namespace morpho::codegen
