module;

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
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

// Whole exponents up to this are products.
constexpr double kMostMultiplied = 64;

absl::StatusOr<Shape> Broadcast(const Graph& graph, Op op,
                                std::span<const int> operands) {
  Shape shape;
  for (const int operand : operands) {
    const Shape& own = graph[operand].shape;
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

absl::StatusOr<int> WholePower(Graph& graph, int base, int exponent) {
  if (exponent == 1) return base;
  if (exponent < 0) {
    MORPHO_ASSIGN_OR_RETURN(const int power,
                            WholePower(graph, base, -exponent));
    return Apply(graph, Op::kDivide, {AddConstant(graph, 1), power});
  }
  if (exponent == 2 && graph[base].op == Op::kAbsolute)
    return Apply(graph, Op::kNorm, graph[base].operands);
  MORPHO_ASSIGN_OR_RETURN(
      const int lower,
      WholePower(graph, base, exponent % 2 == 0 ? exponent / 2 : exponent - 1));
  return Apply(graph, Op::kMultiply, {lower, exponent % 2 == 0 ? lower : base});
}

}  // namespace

absl::StatusOr<int> Apply(Graph& graph, Op op, std::vector<int> operands) {
  const size_t count = op < Op::kAdd ? 1 : op < Op::kWhere ? 2 : 3;
  if (operands.size() != count)
    return Invalid(NameOf(op), " takes ", count, " operands, not ",
                   operands.size());
  MORPHO_ASSIGN_OR_RETURN(Shape shape, Broadcast(graph, op, operands));
  const bool complex = absl::c_any_of(
      operands, [&](int operand) { return graph[operand].complex; });
  if (complex &&
      (op == Op::kTanh || (op >= Op::kMinimum && op <= Op::kLessOrEqual) ||
       (op == Op::kWhere && graph[operands[0]].complex)))
    return absl::UnimplementedError(absl::StrCat(
        NameOf(op), ": ", op == Op::kWhere ? "the condition" : "an operand",
        " is complex, but must be real"));
  if (!complex && (op == Op::kConjugate || op == Op::kReal)) return operands[0];
  if (const Node& last = graph[operands.back()];
      op == Op::kPower && last.op == Op::kConstant && !last.complex &&
      last.rank() == 0) {
    const double exponent = last.constant.real();
    if (exponent == 0)
      return Add(graph, {.shape = shape, .complex = complex, .constant = 1});
    if (exponent == 0.5) return Apply(graph, Op::kSquareRoot, {operands[0]});
    if (std::abs(exponent) <= kMostMultiplied &&
        exponent == std::trunc(exponent))
      return WholePower(graph, operands[0], static_cast<int>(exponent));
  }
  const bool real = (op >= Op::kReal && op <= Op::kAngle) || op == Op::kEqual;
  return Add(graph,
             {op, std::move(operands), std::move(shape), complex && !real});
}

}  // namespace morpho::graph
