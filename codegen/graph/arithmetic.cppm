// A graph's elementwise operations in IR.

module;

#include <span>

export module morpho.codegen.graph.arithmetic;

import morpho.codegen.generate.butterfly;
import morpho.codegen.ir;
import morpho.codegen.ir.builder;
import morpho.graph;

export namespace morpho::codegen {

// `op` of `operands`, of which one at least is `complex`, or none. A real
// number has the constant zero for its imaginary part.
Complex Compute(Builder& builder, graph::Op op, bool complex,
                std::span<const Complex> operands);

// `condition` ? `a` : `b`.
Complex Select(Builder& builder, Value condition, Complex a, Complex b);

}  // namespace morpho::codegen
