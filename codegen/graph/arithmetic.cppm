// A graph's elementwise operations in IR.

module;

#include <span>

export module morpho.codegen.graph.arithmetic;

import morpho.codegen.generate.butterfly;
import morpho.codegen.ir;
import morpho.codegen.ir.builder;
import morpho.graph;

export namespace morpho::codegen {

// `op` of `operands`, which are of `type`, and of which one at least is
// `complex`, or none. A real number has the constant zero for its imaginary
// part, and a kAddressed its index. Special values are as graph::ExactNodes()
// says, if it is `exact`.
Complex Compute(Builder& builder, graph::Op op, graph::Type type, bool complex,
                bool exact, std::span<const Complex> operands);

// The result of the cast `node` for the element `a` of its `operand`.
Complex Cast(Builder& builder, const graph::Node& node,
             const graph::Node& operand, Complex a);

// The sum of `a` and `b`, or the greater of two unsigned integers. Zero changes
// neither.
Complex Combine(Builder& builder, graph::Reduction reduction, Complex a,
                Complex b);

// The zero of `type`.
Complex ZeroOf(Builder& builder, graph::Type type);

// `condition` ? `a` : `b`.
Complex Select(Builder& builder, Value condition, Complex a, Complex b);

}  // namespace morpho::codegen
