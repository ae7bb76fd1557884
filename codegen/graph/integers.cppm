// A graph's integers and casts in IR, whose own integers have no sign and only
// two widths.

export module morpho.codegen.graph.integers;

import morpho.codegen.ir;
import morpho.codegen.ir.builder;
import morpho.graph;

export namespace morpho::codegen {

// `op` of `a`, or of `a` and `b`, which are integers of `type`.
Value OfIntegers(Builder& builder, graph::Op op, graph::Type type, Value a,
                 Value b);

// The number `a` of the type `from`, as it would be after a store as `to`. A
// real number that no integer of 32 or 64 bits holds gives what x86-64 does.
Value Converted(Builder& builder, Value a, graph::Type from, plan::Scalar to);

// The integer of `type` that is nearest to the real number `a`; 0 for a NaN.
Value Saturated(Builder& builder, Value a, graph::Type type);

// The result of the kWithin `node` for the integer `a` of the type `from`,
// where `extent` is its Node::first.
Value IndexWithin(Builder& builder, const graph::Node& node, graph::Type from,
                  Value a, Value extent);

// Of a signed integer.
Value IsNegative(Builder& builder, Value a);

// `condition` as a number of the type kBool, and back.
Value Truth(Builder& builder, Value condition);
Value IsZero(Builder& builder, Value a);

}  // namespace morpho::codegen
