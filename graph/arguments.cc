module;

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"

module morpho.graph.arguments;

import morpho.plan.problem.overlap;

namespace morpho::graph {
namespace {

constexpr double kMaxElements = 0x1p48;

absl::Status CheckRoom(int64_t count, std::string_view what, int64_t limit) {
  return count < limit ? absl::OkStatus()
                       : Invalid("a graph has at most ", limit, " ", what);
}

// Fills in its strides, and makes those of axes with one element 0.
absl::Status Complete(Layout& layout, const Shape& shape,
                      std::string_view name) {
  if (layout.strides.empty()) layout.strides = plan::PackedStrides(shape);
  if (layout.strides.size() != shape.size())
    return Invalid(name, " has ", layout.strides.size(), " strides for ",
                   shape.size(), " axes");
  double span = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] <= 1) layout.strides[axis] = 0;
    span += std::abs(static_cast<double>(layout.strides[axis])) *
            static_cast<double>(shape[axis] - 1);
  }
  return span <= 2 * kMaxElements
             ? absl::OkStatus()
             : Invalid(name, " spans more than 2^49 elements");
}

}  // namespace

absl::Status CheckShape(const Shape& shape) {
  double elements = 1;
  for (const int64_t extent : shape)
    elements *= static_cast<double>(std::max<int64_t>(extent, 1));
  if (shape.size() <= kMaxRank && elements <= kMaxElements &&
      absl::c_all_of(shape, [](int64_t extent) { return extent >= 0; }))
    return absl::OkStatus();
  return Invalid("the shape is (", absl::StrJoin(shape, ", "),
                 "), but an array has at most ", kMaxRank,
                 " axes, no negative extent, and at most 2^48 elements");
}

absl::StatusOr<int> Add(Graph& graph, Node node) {
  if (const absl::Status status = CheckShape(node.shape); !status.ok())
    return Invalid(NameOf(node.op), ": ", status.message());
  MORPHO_RETURN_IF_ERROR(
      CheckRoom(std::ssize(graph.nodes), "nodes", kMaxNodes));
  if (node.table.size() > kMaxTableNumbers)
    return Invalid(NameOf(node.op), ": ", node.table.size(),
                   " constants are more than the limit of ", kMaxTableNumbers);
  // What has no elements, or is made of none, is nothing but zeros.
  const auto is_empty = [&](int operand) {
    return graph[operand].elements() == 0;
  };
  if (node.op != Op::kInput &&
      (node.elements() == 0 || absl::c_any_of(node.operands, is_empty)))
    node = {.shape = node.shape, .complex = node.complex, .type = node.type};
  return Intern(graph, std::move(node));
}

absl::StatusOr<int> AddInput(Graph& graph, Shape shape, Layout layout) {
  const int number = std::ssize(graph.inputs);
  MORPHO_RETURN_IF_ERROR(CheckRoom(number, "inputs", kMaxArguments));
  MORPHO_RETURN_IF_ERROR(CheckShape(shape));
  MORPHO_RETURN_IF_ERROR(
      Complete(layout, shape, absl::StrCat("input ", number)));
  MORPHO_ASSIGN_OR_RETURN(const int node,
                          Add(graph, {.op = Op::kInput,
                                      .shape = std::move(shape),
                                      .complex = layout.complex,
                                      .type = TypeOf(layout.scalar),
                                      .number = number}));
  graph.inputs.push_back({node, std::move(layout)});
  return node;
}

absl::StatusOr<int> AddScalar(Graph& graph) {
  MORPHO_RETURN_IF_ERROR(CheckRoom(graph.scalars, "scalars", kMaxArguments));
  return Intern(
      graph,
      {.op = Op::kScalar, .type = Type::kDouble, .number = graph.scalars++});
}

int AddConstant(Graph& graph, std::complex<double> value, Type type,
                bool complex) {
  if (type == Type::kSingle) value = std::complex<float>(value);
  return Intern(graph, {.complex = complex || value.imag() != 0,
                        .type = type,
                        .constant = {value}});
}

int AddInteger(Graph& graph, int64_t value, Type type) {
  if (const int spare = 64 - 8 * plan::Bytes(type); type == Type::kBool) {
    value = value != 0 ? 1 : 0;
  } else if (plan::IsSigned(type)) {
    value = value << spare >> spare;
  } else {
    value &= static_cast<int64_t>(UINT64_MAX >> spare);
  }
  return Intern(graph, {.type = type, .constant = {.integer = value}});
}

absl::StatusOr<int> AddTable(Graph& graph, Shape shape, Type type, bool complex,
                             std::vector<double> numbers) {
  MORPHO_RETURN_IF_ERROR(CheckShape(shape));
  if (std::ssize(numbers) != plan::Product(shape) * (complex ? 2 : 1))
    return Invalid("table: there are ", numbers.size(),
                   " real numbers for the shape (", absl::StrJoin(shape, ", "),
                   ")");
  return Add(graph, {.op = Op::kTable,
                     .shape = std::move(shape),
                     .complex = complex,
                     .type = type,
                     .table = std::move(numbers)});
}

absl::StatusOr<int> AddIndex(Graph& graph, int64_t count, Type type) {
  return Add(graph, {.op = Op::kIndex, .shape = {count}, .type = type});
}

absl::Status AddOutput(Graph& graph, int node, Layout layout) {
  const std::string name = absl::StrCat("output ", graph.outputs.size());
  MORPHO_RETURN_IF_ERROR(
      CheckRoom(std::ssize(graph.outputs), "outputs", kMaxArguments));
  MORPHO_RETURN_IF_ERROR(Complete(layout, graph[node].shape, name));
  if (graph[node].complex && !layout.complex)
    return absl::UnimplementedError(
        absl::StrCat(name, " is complex, but is to be stored as real"));
  if (plan::IsIntegral(graph[node].type) && graph[node].type != layout.scalar)
    return absl::UnimplementedError(
        absl::StrCat(name, " is ", NameOf(graph[node].type),
                     ", but is to be stored as ", NameOf(layout.scalar)));
  if (graph[node].elements() > 0) {
    if (const auto overlap =
            plan::FindOverlap(graph[node].shape, layout.strides))
      return Invalid("in ", name, ", the stride of axis ", overlap->axis,
                     " lets elements overlap");
  }
  graph.outputs.push_back({node, std::move(layout)});
  return absl::OkStatus();
}

}  // namespace morpho::graph
