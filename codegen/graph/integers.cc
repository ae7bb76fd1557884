module;

#include <cmath>
#include <cstdint>

module morpho.codegen.graph.integers;

namespace morpho::codegen {
namespace {

using plan::Scalar;

// The arithmetic of one type.
class Integers {
 public:
  Integers(Builder& builder, graph::Type type)
      : builder_(builder),
        type_(type),
        bits_(8 * plan::Bytes(type)),
        held_bits_(bits_ == 64 ? 64 : 32) {}

  Value Number(uint64_t number) {
    return builder_.Integer(TypeFor(type_), static_cast<int64_t>(number));
  }

  // The low bits of `a`, extended.
  Value Wrapped(Value a) {
    if (type_ == Scalar::kBool) return Not(IsZero(builder_, a));
    if (bits_ == held_bits_) return a;
    const Value low = builder_.And(a, Number((1U << bits_) - 1));
    if (!plan::IsSigned(type_)) return low;
    const Value sign = Number(1U << (bits_ - 1));
    return builder_.Subtract(builder_.Xor(low, sign), sign);
  }

  Value Not(Value condition) {
    return builder_.Select(condition, builder_.Integer(Type::kUint32, 0),
                           builder_.Integer(Type::kUint32, 1));
  }

  Value Less(Value a, Value b) {
    const Value bias =
        Number(plan::IsSigned(type_) ? uint64_t{1} << (held_bits_ - 1) : 0);
    return builder_.Less(builder_.Xor(a, bias), builder_.Xor(b, bias));
  }

  // All ones if `a` is negative, and otherwise zero.
  Value SignOf(Value a) {
    if (!plan::IsSigned(type_)) return Number(0);
    return builder_.Subtract(Number(0),
                             builder_.Shift(a, Number(held_bits_ - 1)));
  }

  Value Magnitude(Value a) {
    return builder_.Subtract(builder_.Xor(a, SignOf(a)), SignOf(a));
  }

  Value Power(Value a, int64_t exponent) {
    if (exponent == 0) return Number(1);
    const Value root = Power(a, exponent / 2);
    const Value square = builder_.Multiply(root, root);
    return exponent % 2 == 0 ? square : builder_.Multiply(square, a);
  }

  // Where the signs differ, floor(a / b) = -1 - (|a| - 1) / |b|.
  Value FloorQuotient(Value a, Value b) {
    const Value differ = builder_.Select(IsZero(builder_, a), Number(0),
                                         SignOf(builder_.Xor(a, b)));
    const Value divisor =
        builder_.Select(IsZero(builder_, b), Number(1), Magnitude(b));
    return builder_.Xor(
        builder_.Divide(builder_.Add(Magnitude(a), differ), divisor), differ);
  }

  Value Shifted(bool left, Value a, Value count) {
    const Value sign = left ? Number(0) : SignOf(a);
    const Value within = builder_.And(count, Number(bits_ - 1));
    return builder_.Select(
        builder_.Less(count, Number(bits_)),
        left
            ? builder_.ShiftLeft(a, within)
            : builder_.Xor(builder_.Shift(builder_.Xor(a, sign), within), sign),
        sign);
  }

 private:
  Builder& builder_;
  const graph::Type type_;
  const int bits_;
  const int held_bits_;
};

Value RealLike(Builder& builder, Value like, double number) {
  const bool wide = builder.TypeOf(like) == Type::kDouble;
  const Builder::Scope scope(builder, wide ? Scalar::kDouble : Scalar::kSingle,
                             /*exact=*/false);
  return builder.Real(number);
}

// The real number `a` without its fraction, in at least the bits of `to`.
Value Truncated(Builder& builder, Value a, Scalar to) {
  const bool wide = plan::Bytes(to) == 8 || to == Scalar::kUint32;
  const Scalar through = wide ? Scalar::kInt64 : Scalar::kInt32;
  const Type type = TypeFor(through);
  const Value bound = RealLike(builder, a, wide ? 0x1p63 : 0x1p31);
  const Value with_sign =
      builder.Select(builder.Less(builder.Apply(Function::kFabs, a), bound),
                     builder.Convert(type, a, through),
                     builder.Integer(type, wide ? INT64_MIN : INT32_MIN));
  if (to != Scalar::kUint64) return builder.Convert(TypeFor(to), with_sign);
  const Value is_large =
      builder.And(builder.Less(RealLike(builder, a, 0), a),
                  builder.Less(a, RealLike(builder, a, 0x1p64)));
  return builder.Select(is_large, builder.Convert(type, a), with_sign);
}

}  // namespace

Value Truth(Builder& builder, Value condition) {
  return builder.Select(condition, builder.Integer(Type::kUint32, 1),
                        builder.Integer(Type::kUint32, 0));
}

Value IsZero(Builder& builder, Value a) {
  return builder.Equal(a, builder.Integer(builder.TypeOf(a), 0));
}

Value OfIntegers(Builder& builder, graph::Op op, graph::Type type, Value a,
                 Value b) {
  using graph::Op;
  Integers integers(builder, type);
  const Value zero = integers.Number(0);
  switch (op) {
    case Op::kNegate:
      return integers.Wrapped(builder.Subtract(zero, a));
    case Op::kImaginary:
      return zero;
    case Op::kAbsolute:
      return integers.Wrapped(integers.Magnitude(a));
    case Op::kAdd:
      return integers.Wrapped(builder.Add(a, b));
    case Op::kSubtract:
      return integers.Wrapped(builder.Subtract(a, b));
    case Op::kMultiply:
      return integers.Wrapped(builder.Multiply(a, b));
    case Op::kPower:
      return integers.Wrapped(
          integers.Power(a, builder.IntegerOf(b).value_or(0)));
    case Op::kMinimum:
      return builder.Select(integers.Less(a, b), a, b);
    case Op::kMaximum:
      return builder.Select(integers.Less(a, b), b, a);
    case Op::kLess:
      return Truth(builder, integers.Less(a, b));
    case Op::kLessOrEqual:
      return integers.Not(integers.Less(b, a));
    case Op::kEqual:
      return Truth(builder, builder.Equal(a, b));
    case Op::kAnd:
      return builder.And(a, b);
    case Op::kOr:
      return builder.Or(a, b);
    case Op::kXor:
      return builder.Xor(a, b);
    case Op::kShiftLeft:
      return integers.Wrapped(integers.Shifted(/*left=*/true, a, b));
    case Op::kShiftRight:
      return integers.Shifted(/*left=*/false, a, b);
    default: {
      const Value quotient = integers.FloorQuotient(a, b);
      return builder.Select(
          IsZero(builder, b), zero,
          integers.Wrapped(
              op == Op::kFloorDivide
                  ? quotient
                  : builder.Subtract(a, builder.Multiply(quotient, b))));
    }
  }
}

Value Converted(Builder& builder, Value a, graph::Type from, Scalar to) {
  const Type type = TypeFor(to);
  if (to == Scalar::kBool) return Integers(builder, to).Wrapped(a);
  if (!plan::IsIntegral(from) && plan::IsIntegral(to))
    return Integers(builder, to).Wrapped(Truncated(builder, a, to));
  const bool has_sign = plan::IsIntegral(from) && plan::IsSigned(from);
  if (builder.TypeOf(a) != type)
    a = builder.Convert(type, a, has_sign ? from : Scalar::kSingle);
  if (plan::IsIntegral(to)) return Integers(builder, to).Wrapped(a);
  return to == graph::TypeOf(to) ? a : builder.Convert(type, a, to);
}

Value IndexWithin(Builder& builder, const graph::Node& node, graph::Type from,
                  Value a, Value extent) {
  const Scalar wide = plan::Bytes(from) == 8 || node.type == Scalar::kInt64
                          ? Scalar::kInt64
                          : Scalar::kInt32;
  a = Converted(builder, a, from, wide);
  extent = builder.Convert(TypeFor(wide), extent);
  if (node.boundary == graph::Boundary::kWrap)
    a = builder.Select(IsNegative(builder, a), builder.Add(a, extent), a);
  return builder.Select(builder.Less(a, extent),
                        builder.Convert(TypeFor(node.type), a),
                        builder.Integer(TypeFor(node.type), -1));
}

Value IsNegative(Builder& builder, Value a) {
  const Type type = builder.TypeOf(a);
  return builder.Less(
      builder.Integer(type, type == Type::kUint64 ? INT64_MAX : INT32_MAX), a);
}

Value Saturated(Builder& builder, Value a, graph::Type type) {
  Integers integers(builder, type);
  if (type == Scalar::kBool) return integers.Wrapped(a);
  const int bits = 8 * plan::Bytes(type) - (plan::IsSigned(type) ? 1 : 0);
  const uint64_t most = UINT64_MAX >> (64 - bits);
  const double bound = std::ldexp(1.0, bits);
  a = builder.Select(builder.Equal(a, a), builder.Apply(Function::kRint, a),
                     RealLike(builder, a, 0));
  return builder.Select(
      builder.Less(a, RealLike(builder, a, plan::IsSigned(type) ? -bound : 0)),
      integers.Number(plan::IsSigned(type) ? ~most : 0),
      builder.Select(builder.Less(a, RealLike(builder, a, bound)),
                     Truncated(builder, a, type), integers.Number(most)));
}

}  // namespace morpho::codegen
