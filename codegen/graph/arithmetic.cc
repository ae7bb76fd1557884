module;

#include <cmath>
#include <cstdlib>
#include <optional>
#include <span>

module morpho.codegen.graph.arithmetic;

import morpho.codegen.graph.integers;

namespace morpho::codegen {
namespace {

using enum Function;

// Whole exponents up to these are products, which lose half a unit in the last
// place for each factor. A complex power loses more by any other way.
constexpr double kMostRealFactors = 8;
constexpr double kMostComplexFactors = 100;

Complex OfReal(Builder& builder, Value a) {
  return {a, builder.Integer(builder.TypeOf(a), 0)};
}

Value IsInfinite(Builder& builder, Value a) {
  return builder.Equal(builder.Apply(kFabs, a), builder.Real(INFINITY));
}

// Not a number, if either is not.
Value Extreme(Builder& builder, bool least, Value a, Value b) {
  const Value either =
      builder.Select(least ? builder.Less(a, b) : builder.Less(b, a), a, b);
  return builder.Select(builder.Equal(a, a), either, a);
}

// An infinite part makes it infinite, whatever the other is.
Value Magnitude(Builder& builder, Complex a) {
  const Value length = builder.Hypotenuse(a.real, a.imaginary);
  if (!builder.exact()) return length;
  return builder.Select(
      builder.Or(IsInfinite(builder, a.real), IsInfinite(builder, a.imaginary)),
      builder.Real(INFINITY), length);
}

// As in NumPy and PyTorch, the parts share one reciprocal, and so do all
// elements with the same divisor. A tiny one is scaled first, lest it overflow.
Complex Quotient(Builder& builder, Complex a, Value b) {
  const Value scale = builder.Select(
      builder.Less(builder.Apply(kFabs, b), builder.Real(0x1p-100)),
      builder.Real(0x1p60), builder.Real(1));
  return Scale(builder, Scale(builder, a, scale),
               builder.Divide(builder.Real(1), builder.Multiply(b, scale)));
}

// Smith's rule, whose intermediate results stay in range.
Complex Quotient(Builder& builder, Complex a, Complex b) {
  const Value zero = builder.Real(0);
  if (b.imaginary == zero && !builder.exact())
    return a.imaginary == zero ? Complex{builder.Divide(a.real, b.real), zero}
                               : Quotient(builder, a, b.real);
  const Value is_steep = b.imaginary == zero
                             ? builder.Boolean(false)
                             : builder.Less(builder.Apply(kFabs, b.real),
                                            builder.Apply(kFabs, b.imaginary));
  const auto turned = [&](Complex z) {
    return Select(builder, is_steep, {z.imaginary, builder.Negate(z.real)}, z);
  };
  a = turned(a);
  b = turned(b);
  const Value is_zero = IsZero(builder, b.real);
  const Value slope =
      b.imaginary == zero
          ? builder.Apply(kCopysign, zero, b.real)
          : builder.Select(is_zero, zero, builder.Divide(b.imaginary, b.real));
  const Value divisor = builder.Select(
      is_zero, zero, builder.MultiplyAdd(b.imaginary, slope, b.real));
  return Quotient(
      builder,
      {builder.MultiplyAdd(a.imaginary, slope, a.real),
       builder.MultiplyAdd(builder.Negate(a.real), slope, a.imaginary)},
      divisor);
}

Complex Exp(Builder& builder, Complex a) {
  const Value size = builder.Apply(kExp, a.real);
  const Complex result = Scale(
      builder,
      {builder.Apply(kCos, a.imaginary), builder.Apply(kSin, a.imaginary)},
      size);
  if (!builder.exact()) return result;
  const Value vanishes = builder.And(
      builder.Equal(a.real, builder.Real(-INFINITY)),
      IsZero(builder, Truth(builder, builder.Equal(result.real, result.real))));
  return Select(builder, vanishes, OfReal(builder, size),
                {result.real, builder.Select(IsZero(builder, a.imaginary),
                                             a.imaginary, result.imaginary)});
}

Complex Log(Builder& builder, Complex a) {
  return {builder.Apply(kLog, Magnitude(builder, a)),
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
                 builder.Apply(kCopysign, large, a.imaginary)},
                {large, builder.Apply(kCopysign, small, a.imaginary)});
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

// With t = tanh x, tanh(x + i y) = (t + i sin y cos y / cosh^2 x) / (cos^2 y +
// t^2 sin^2 y).
Complex Tanh(Builder& builder, Complex a) {
  const Value tangent = builder.Apply(kTanh, a.real);
  const Value sine = builder.Apply(kSin, a.imaginary);
  const Value cosine = builder.Apply(kCos, a.imaginary);
  const Value large = builder.Apply(kCosh, a.real);
  const Value scaled = builder.Multiply(tangent, sine);
  const Value divisor =
      builder.MultiplyAdd(scaled, scaled, builder.Multiply(cosine, cosine));
  return Select(builder, IsInfinite(builder, a.real), OfReal(builder, tangent),
                {builder.Divide(tangent, divisor),
                 builder.Divide(builder.Multiply(sine, cosine),
                                builder.Multiply(builder.Multiply(large, large),
                                                 divisor))});
}

Complex Product(Builder& builder, bool complex, Complex a, Complex b) {
  const auto is_zero = [&](Complex z) {
    return builder.NumberOf(z.real) == 0 && builder.NumberOf(z.imaginary) == 0;
  };
  // Zero times infinity is no number.
  const Builder::Scope scope(builder, builder.precision(),
                             builder.exact() || is_zero(a) || is_zero(b));
  return complex ? Multiply(builder, a, b)
                 : OfReal(builder, builder.Multiply(a.real, b.real));
}

Complex WholePower(Builder& builder, bool complex, Complex a, int exponent) {
  if (exponent == 1) return a;
  const bool even = exponent % 2 == 0;
  const Complex lower =
      WholePower(builder, complex, a, even ? exponent / 2 : exponent - 1);
  return Product(builder, complex, lower, even ? lower : a);
}

Complex Power(Builder& builder, bool complex, Complex a, Complex b) {
  const Complex one = OfReal(builder, builder.Real(1));
  const double exponent = builder.NumberOf(b.imaginary) == 0
                              ? builder.NumberOf(b.real).value_or(NAN)
                              : NAN;
  if (exponent == 0) return one;
  if (exponent == 0.5)
    return complex ? SquareRoot(builder, a)
                   : OfReal(builder, builder.Apply(kSqrt, a.real));
  if (exponent == std::trunc(exponent) &&
      std::abs(exponent) <=
          (complex ? kMostComplexFactors : kMostRealFactors)) {
    if (exponent < 0)
      a = complex ? Quotient(builder, one, a)
                  : OfReal(builder, builder.Divide(one.real, a.real));
    return WholePower(builder, complex, a,
                      std::abs(static_cast<int>(exponent)));
  }
  if (!complex) return OfReal(builder, builder.Apply(kPow, a.real, b.real));
  const auto is_zero = [&](Complex z) {
    return builder.And(IsZero(builder, z.real), IsZero(builder, z.imaginary));
  };
  const Value of_zero = builder.Select(builder.Less(builder.Real(0), b.real),
                                       builder.Real(0), builder.Real(NAN));
  return Select(builder, is_zero(b), one,
                Select(builder, is_zero(a), {of_zero, of_zero},
                       Exp(builder, Multiply(builder, b, Log(builder, a)))));
}

// The floor of a / b and the remainder, which has the sign of b.
Complex DivideWhole(Builder& builder, Value a, Value b) {
  const Value zero = builder.Real(0);
  const Value rest = builder.Apply(kFmod, a, b);
  const Value opposes = builder.Less(
      builder.Multiply(rest, builder.Apply(kCopysign, builder.Real(1), b)),
      zero);
  const Value whole =
      builder.Apply(kRint, builder.Divide(builder.Subtract(a, rest), b));
  const Value ratio = builder.Divide(a, b);
  const Value quotient = builder.Apply(
      kCopysign,
      builder.Select(opposes, builder.Subtract(whole, builder.Real(1)), whole),
      ratio);
  return {
      builder.Select(IsZero(builder, b), ratio, quotient),
      builder.Apply(kCopysign,
                    builder.Select(opposes, builder.Add(rest, b), rest), b)};
}

// `op` of real numbers, unless it is the same as of complex ones.
std::optional<Value> OfReals(Builder& builder, graph::Op op, Value a, Value b) {
  using graph::Op;
  switch (op) {
    case Op::kNegate:
      return builder.Negate(a);
    case Op::kAbsolute:
      return builder.Apply(kFabs, a);
    case Op::kSquareRoot:
      return builder.Apply(kSqrt, a);
    case Op::kExp:
      return builder.Apply(kExp, a);
    case Op::kLog:
      return builder.Apply(kLog, a);
    case Op::kSine:
      return builder.Apply(kSin, a);
    case Op::kCosine:
      return builder.Apply(kCos, a);
    case Op::kTanh:
      return builder.Apply(kTanh, a);
    case Op::kFloor:
      return builder.Apply(kFloor, a);
    case Op::kRound:
      return builder.Apply(kRint, a);
    case Op::kLog1p:
      return builder.Apply(kLog1p, a);
    case Op::kExpm1:
      return builder.Apply(kExpm1, a);
    case Op::kErf:
      return builder.Apply(kErf, a);
    case Op::kAdd:
      return builder.Add(a, b);
    case Op::kSubtract:
      return builder.Subtract(a, b);
    case Op::kDivide:
      return builder.Divide(a, b);
    case Op::kFloorDivide:
      return DivideWhole(builder, a, b).real;
    case Op::kRemainder:
      return DivideWhole(builder, a, b).imaginary;
    case Op::kMinimum:
    case Op::kMaximum:
      return Extreme(builder, op == Op::kMinimum, a, b);
    case Op::kLess:
      return Truth(builder, builder.Less(a, b));
    case Op::kLessOrEqual:
      return Truth(builder,
                   builder.Or(builder.Less(a, b), builder.Equal(a, b)));
    default:
      return std::nullopt;
  }
}

}  // namespace

Complex Compute(Builder& builder, graph::Op op, graph::Type type, bool complex,
                bool exact, std::span<const Complex> operands) {
  using graph::Op;
  const Complex a = operands.front();
  const Complex b = operands.back();
  if (op == Op::kWhere)
    return Select(builder, IsZero(builder, a.real), b, operands[1]);
  if (op == Op::kBits) return OfReal(builder, builder.BitCast(a.real));
  if (op == Op::kAddressed) return {a.real, b.real};
  if (plan::IsIntegral(type))
    return OfReal(builder, OfIntegers(builder, op, type, a.real, b.real));
  const Builder::Scope scope(builder, type, exact);
  if (const std::optional<Value> real =
          complex ? std::nullopt : OfReals(builder, op, a.real, b.real))
    return OfReal(builder, *real);
  switch (op) {
    case Op::kNegate:
      return {builder.Negate(a.real), builder.Negate(a.imaginary)};
    case Op::kConjugate:
      return Conjugate(builder, a);
    case Op::kReal:
      return OfReal(builder, a.real);
    case Op::kImaginary:
      return OfReal(builder, a.imaginary);
    case Op::kAbsolute:
      return OfReal(builder, Magnitude(builder, a));
    case Op::kNorm:
      return OfReal(builder, builder.MultiplyAdd(
                                 a.real, a.real,
                                 builder.Multiply(a.imaginary, a.imaginary)));
    case Op::kAngle:
      return OfReal(builder, builder.Apply(kAtan2, a.imaginary, a.real));
    case Op::kSquareRoot:
      return SquareRoot(builder, a);
    case Op::kExp:
      return Exp(builder, a);
    case Op::kLog:
      return Log(builder, a);
    case Op::kSine:
    case Op::kCosine:
      return Sine(builder, op == Op::kCosine, a);
    case Op::kTanh:
      return Tanh(builder, a);
    case Op::kAdd:
      return Add(builder, a, b);
    case Op::kSubtract:
      return Subtract(builder, a, b);
    case Op::kMultiply:
      return Product(builder, complex, a, b);
    case Op::kDivide:
      return Quotient(builder, a, b);
    case Op::kPower:
      return Power(builder, complex, a, b);
    case Op::kComplex:
      return {a.real, b.real};
    case Op::kEqual:
      return OfReal(
          builder,
          Truth(builder, builder.And(builder.Equal(a.real, b.real),
                                     builder.Equal(a.imaginary, b.imaginary))));
    default:
      return a;
  }
}

Complex Cast(Builder& builder, const graph::Node& node,
             const graph::Node& operand, Complex a) {
  const auto part = [&](Value value) {
    return Converted(builder, value, operand.type, node.storage);
  };
  if (operand.complex && node.type == graph::Type::kBool)
    return OfReal(builder, builder.Or(part(a.real), part(a.imaginary)));
  return operand.complex && node.complex
             ? Complex{part(a.real), part(a.imaginary)}
             : OfReal(builder, part(a.real));
}

Complex Combine(Builder& builder, graph::Reduction reduction, Complex a,
                Complex b) {
  return reduction == graph::Reduction::kSum
             ? Add(builder, a, b)
             : Select(builder, builder.Less(a.real, b.real), b, a);
}

Complex ZeroOf(Builder& builder, graph::Type type) {
  return OfReal(builder, builder.Integer(TypeFor(type), 0));
}

Complex Select(Builder& builder, Value condition, Complex a, Complex b) {
  return {builder.Select(condition, a.real, b.real),
          builder.Select(condition, a.imaginary, b.imaginary)};
}

}  // namespace morpho::codegen
