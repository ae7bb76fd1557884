// Code generation: a kernel to IR, and IR to source text. Nothing here
// touches a device.

export module morpho.codegen;

export import morpho.codegen.generate.generator;
export import morpho.codegen.ir.record;
export import morpho.codegen.generate.table_kernels;
export import morpho.codegen.generate.dispatcher;
export import morpho.codegen.ir.listing;
export import morpho.codegen.ir.signature;
export import morpho.codegen.ir.verifier;
export import morpho.codegen.print.printer;
