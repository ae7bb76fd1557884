module;

#include <span>

module morpho.codegen.graph.arithmetic;

namespace morpho::codegen {
namespace {

using enum Function;

Value IsZero(Builder& builder, Value a) {
  return builder.Equal(a, builder.Real(0));
}

Value Truth(Builder& builder, Value condition) {
  return builder.Select(condition, builder.Real(1), builder.Real(0));
}

// Not a number, if either is not.
Value Extreme(Builder& builder, bool least, Value a, Value b) {
  const Value either =
      builder.Select(least ? builder.Less(a, b) : builder.Less(b, a), a, b);
  return builder.Select(builder.Equal(a, a), either, a);
}

Complex Quotient(Builder& builder, Complex a, Complex b) {
  const Value zero = builder.Real(0);
  if (b.imaginary == zero)
    return {builder.Divide(a.real, b.real),
            a.imaginary == zero ? zero : builder.Divide(a.imaginary, b.real)};
  // At this scale the sum of squares stays in range.
  const Value scale = builder.Divide(
      builder.Real(1), Extreme(builder, false, builder.Apply(kFabs, b.real),
                               builder.Apply(kFabs, b.imaginary)));
  b = Scale(builder, b, scale);
  return Scale(
      builder, Multiply(builder, a, Conjugate(builder, b)),
      builder.Divide(scale, builder.MultiplyAdd(
                                b.real, b.real,
                                builder.Multiply(b.imaginary, b.imaginary))));
}

Complex Exp(Builder& builder, Complex a) {
  return Scale(
      builder,
      {builder.Apply(kCos, a.imaginary), builder.Apply(kSin, a.imaginary)},
      builder.Apply(kExp, a.real));
}

Complex Log(Builder& builder, Complex a) {
  return {builder.Apply(kLog, builder.Hypotenuse(a.real, a.imaginary)),
          builder.Apply(kAtan2, a.imaginary, a.real)};
}

// The larger part comes from a sum with no cancellation, and the other from it.
Complex SquareRoot(Builder& builder, Complex a) {
  const Value zero = builder.Real(0);
  const Value half = builder.Real(0.5);
  const Value large = builder.Apply(
      kSqrt, builder.MultiplyAdd(
                 builder.Hypotenuse(a.real, a.imaginary), half,
                 builder.Multiply(builder.Apply(kFabs, a.real), half)));
  const Value small = builder.Select(
      IsZero(builder, large), zero,
      builder.Divide(builder.Multiply(a.imaginary, half), large));
  return Select(builder, builder.Less(a.real, zero),
                {builder.Apply(kFabs, small),
                 builder.Select(builder.Less(a.imaginary, zero),
                                builder.Negate(large), large)},
                {large, small});
}

// sin(x + i y) = sin x cosh y + i cos x sinh y, and its derivative.
Complex Sine(Builder& builder, bool cosine, Complex a) {
  const Value sine = builder.Apply(kSin, a.real);
  const Value other = builder.Apply(kCos, a.real);
  return {builder.Multiply(cosine ? other : sine,
                           builder.Apply(kCosh, a.imaginary)),
          builder.Multiply(cosine ? builder.Negate(sine) : other,
                           builder.Apply(kSinh, a.imaginary))};
}

Complex Power(Builder& builder, Complex a, Complex b) {
  const auto is_zero = [&](Complex z) {
    return builder.And(IsZero(builder, z.real), IsZero(builder, z.imaginary));
  };
  return Select(builder, is_zero(a),
                {Truth(builder, is_zero(b)), builder.Real(0)},
                Exp(builder, Multiply(builder, b, Log(builder, a))));
}

}  // namespace

Complex Compute(Builder& builder, graph::Op op, bool complex,
                std::span<const Complex> operands) {
  using graph::Op;
  const Complex a = operands.front();
  const Complex b = operands.back();
  const auto real = [&](Value value) {
    return Complex{value, builder.Real(0)};
  };
  const auto function = [&](Function name) {
    return real(builder.Apply(name, a.real));
  };
  switch (op) {
    case Op::kNegate:
      return {builder.Negate(a.real), builder.Negate(a.imaginary)};
    case Op::kConjugate:
      return Conjugate(builder, a);
    case Op::kReal:
      return real(a.real);
    case Op::kImaginary:
      return real(a.imaginary);
    case Op::kAbsolute:
      return complex ? real(builder.Hypotenuse(a.real, a.imaginary))
                     : function(kFabs);
    case Op::kNorm:
      return real(builder.MultiplyAdd(
          a.real, a.real, builder.Multiply(a.imaginary, a.imaginary)));
    case Op::kAngle:
      return real(builder.Apply(kAtan2, a.imaginary, a.real));
    case Op::kSquareRoot:
      return complex ? SquareRoot(builder, a) : function(kSqrt);
    case Op::kExp:
      return complex ? Exp(builder, a) : function(kExp);
    case Op::kLog:
      return complex ? Log(builder, a) : function(kLog);
    case Op::kSine:
      return complex ? Sine(builder, false, a) : function(kSin);
    case Op::kCosine:
      return complex ? Sine(builder, true, a) : function(kCos);
    case Op::kTanh:
      return function(kTanh);
    case Op::kAdd:
      return Add(builder, a, b);
    case Op::kSubtract:
      return Subtract(builder, a, b);
    case Op::kMultiply:
      return Multiply(builder, a, b);
    case Op::kDivide:
      return Quotient(builder, a, b);
    case Op::kPower:
      return complex ? Power(builder, a, b)
                     : real(builder.Apply(kPow, a.real, b.real));
    case Op::kMinimum:
    case Op::kMaximum:
      return real(Extreme(builder, op == Op::kMinimum, a.real, b.real));
    case Op::kLess:
      return real(Truth(builder, builder.Less(a.real, b.real)));
    case Op::kLessOrEqual:
      return real(Truth(builder, builder.Or(builder.Less(a.real, b.real),
                                            builder.Equal(a.real, b.real))));
    case Op::kEqual:
      return real(
          Truth(builder, builder.And(builder.Equal(a.real, b.real),
                                     builder.Equal(a.imaginary, b.imaginary))));
    default:
      return Select(builder, IsZero(builder, a.real), b, operands[1]);
  }
}

Complex Select(Builder& builder, Value condition, Complex a, Complex b) {
  return {builder.Select(condition, a.real, b.real),
          builder.Select(condition, a.imaginary, b.imaginary)};
}

}  // namespace morpho::codegen
