module;

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"

module morpho.graph.elementwise;

import morpho.graph.arguments;

namespace morpho::graph {
namespace {

struct Signature {
  size_t arity = 1;
  // What it takes.
  bool integers = true;
  bool reals = true;
  bool complex = true;
  enum class Gives { kAsOperands, kReal, kTruth, kComplex };
  Gives gives = Gives::kAsOperands;
};

// `op` is elementwise.
Signature SignatureOf(Op op) {
  using enum Op;
  using Gives = Signature::Gives;
  switch (op) {
    case kReal:
    case kImaginary:
    case kAbsolute:
      return {.gives = Gives::kReal};
    case kNorm:
    case kAngle:
      return {.integers = false, .gives = Gives::kReal};
    case kSquareRoot:
    case kExp:
    case kLog:
    case kSine:
    case kCosine:
    case kTanh:
      return {.integers = false};
    case kLog1p:
    case kExpm1:
    case kErf:
      return {.integers = false, .complex = false};
    case kFloor:
    case kRound:
      return {.complex = false};
    case kAdd:
    case kSubtract:
    case kMultiply:
    case kPower:
      return {.arity = 2};
    case kDivide:
      return {.arity = 2, .integers = false};
    case kMinimum:
    case kMaximum:
    case kFloorDivide:
    case kRemainder:
      return {.arity = 2, .complex = false};
    case kLess:
    case kLessOrEqual:
      return {.arity = 2, .complex = false, .gives = Gives::kTruth};
    case kEqual:
      return {.arity = 2, .gives = Gives::kTruth};
    case kAnd:
    case kOr:
    case kXor:
    case kShiftLeft:
    case kShiftRight:
      return {.arity = 2, .reals = false, .complex = false};
    case kComplex:
      return {.arity = 2,
              .integers = false,
              .complex = false,
              .gives = Gives::kComplex};
    case kWhere:
      return {.arity = 3};
    default:
      return {};
  }
}

// What `op` cannot take of `x`; empty if it takes it.
std::string_view FaultOf(Op op, const Node& x) {
  const Signature takes = SignatureOf(op);
  if (plan::IsIntegral(x.type))
    return takes.integers && !x.complex ? ""
                                        : "has integers; cast it to f32 or f64";
  if (!takes.reals) return "is no integer";
  return takes.complex || !x.complex
             ? ""
             : "is complex, but must be real; its abs or real part would serve";
}

absl::Status CheckTypes(const Graph& graph, Op op,
                        std::span<const int> operands) {
  const auto refuse = [&](const auto&... words) {
    return absl::UnimplementedError(absl::StrCat(NameOf(op), ": ", words...));
  };
  if (op == Op::kWhere) {
    if (graph[operands.front()].type != Type::kBool)
      return refuse("the condition is no truth value");
    operands = operands.subspan(1);
  }
  const Node& last = graph[operands.back()];
  for (const int operand : operands) {
    if (graph[operand].type != last.type)
      return refuse("the operands are ", NameOf(graph[operand].type), " and ",
                    NameOf(last.type), "; cast one of them");
    if (const std::string_view fault = FaultOf(op, graph[operand]);
        !fault.empty())
      return refuse("an operand ", fault);
  }
  if (op == Op::kPower && plan::IsIntegral(last.type) &&
      (last.op != Op::kConstant || last.constant.integer < 0))
    return refuse(
        "the exponent of an integer must be one number, and not "
        "negative; or cast the base to f32 or f64");
  return absl::OkStatus();
}

// Whether every number of the type `from` is one of `to` too.
bool IsWidening(Type from, Type to) {
  if (from == to || from == Type::kBool) return true;
  return plan::Bytes(to) > plan::Bytes(from) &&
         (!plan::IsIntegral(to) ||
          (plan::IsIntegral(from) &&
           (plan::IsSigned(to) || !plan::IsSigned(from))));
}

}  // namespace

absl::StatusOr<Shape> Broadcast(Op op, std::span<const Shape> shapes) {
  Shape shape;
  for (const Shape& own : shapes) {
    const Shape before = shape;
    if (own.size() > shape.size())
      shape.insert(shape.begin(), own.size() - shape.size(), 1);
    auto extent = shape.end() - std::ssize(own);
    for (const int64_t each : own) {
      if (*extent == 1) *extent = each;
      if (each != *extent++ && each != 1)
        return Invalid(NameOf(op), ": the shapes (",
                       absl::StrJoin(before, ", "), ") and (",
                       absl::StrJoin(own, ", "), ") do not broadcast");
    }
  }
  return shape;
}

absl::StatusOr<int> Apply(Graph& graph, Op op, std::vector<int> operands) {
  using Gives = Signature::Gives;
  const Signature signature = SignatureOf(op);
  if (operands.size() != signature.arity)
    return Invalid(NameOf(op), " takes ", signature.arity, " operands, not ",
                   operands.size());
  std::vector<Shape> shapes;
  shapes.reserve(operands.size());
  for (const int operand : operands) shapes.push_back(graph[operand].shape);
  MORPHO_ASSIGN_OR_RETURN(Shape shape, Broadcast(op, shapes));
  MORPHO_RETURN_IF_ERROR(CheckTypes(graph, op, operands));
  const bool complex = absl::c_any_of(
      operands, [&](int operand) { return graph[operand].complex; });
  const Node& first = graph[operands.front()];
  const Node& last = graph[operands.back()];
  if ((!complex && (op == Op::kConjugate || op == Op::kReal)) ||
      (plan::IsIntegral(last.type) &&
       (op == Op::kFloor || op == Op::kRound || op == Op::kDetach)))
    return operands[0];
  const bool squares = op == Op::kMultiply
                           ? last.op == first.op &&
                                 last.operands == first.operands &&
                                 !plan::IsIntegral(last.type)
                           : op == Op::kPower && last.op == Op::kConstant &&
                                 last.rank() == 0 && last.constant.value == 2.0;
  if (squares && first.op == Op::kAbsolute && !complex)
    return Apply(graph, Op::kNorm, first.operands);
  return Add(graph,
             {op, std::move(operands), std::move(shape),
              signature.gives == Gives::kComplex ||
                  (complex && signature.gives == Gives::kAsOperands),
              signature.gives == Gives::kTruth ? Type::kBool : last.type});
}

absl::StatusOr<int> Cast(Graph& graph, int x, plan::Scalar scalar,
                         bool complex) {
  const Node& node = graph[x];
  const Type type = TypeOf(scalar);
  if (node.type == scalar && node.complex == complex) return x;
  if (node.op == Op::kCast && node.storage == node.type &&
      IsWidening(graph.OperandOf(node).type, node.type) &&
      node.complex >= graph.OperandOf(node).complex &&
      (!plan::IsIntegral(type) || plan::IsIntegral(node.type) ||
       IsWidening(graph.OperandOf(node).type, type)))
    return Cast(graph, node.operands.front(), scalar, complex);
  if (node.op == Op::kInput && type == node.type && node.complex == complex &&
      graph.inputs[node.number].layout.scalar == scalar)
    return x;
  if (node.op == Op::kConstant && node.rank() == 0 && type == scalar) {
    const auto [value, integer] = node.constant;
    if (plan::IsIntegral(node.type) && plan::IsIntegral(type) && !complex)
      return AddInteger(graph, integer, type);
    if (!plan::IsIntegral(node.type) && !plan::IsIntegral(type))
      return AddConstant(graph, complex ? value : value.real(), type, complex);
  }
  return Add(graph, {Op::kCast, {x}, node.shape, complex, type, scalar});
}

}  // namespace morpho::graph
