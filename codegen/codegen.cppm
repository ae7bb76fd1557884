// Code generation: a kernel to IR, and IR to source text. Nothing here
// touches a device.

export module morpho.codegen;

export import morpho.codegen.generate.generator;
export import morpho.codegen.ir;
export import morpho.codegen.print.printer;
