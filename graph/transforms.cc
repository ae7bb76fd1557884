module;

#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.graph.transforms;

import morpho.graph.arguments;
import morpho.graph.elementwise;

namespace morpho::graph {
namespace {

absl::StatusOr<int> OfParts(Graph& graph, int x,
                            const plan::Description& description, bool backward,
                            double scale) {
  std::vector<int> parts;
  for (const Op op : {Op::kReal, Op::kImaginary}) {
    MORPHO_ASSIGN_OR_RETURN(const int part, Apply(graph, op, {x}));
    MORPHO_ASSIGN_OR_RETURN(
        parts.emplace_back(),
        AddTransform(graph, part, description, backward, scale));
  }
  MORPHO_ASSIGN_OR_RETURN(
      parts[1], Apply(graph, Op::kMultiply,
                      {parts[1], AddConstant(graph, {0, 1}, graph[x].type)}));
  return Apply(graph, Op::kAdd, parts);
}

}  // namespace

absl::StatusOr<int> AddTransform(Graph& graph, int x,
                                 const plan::Description& description,
                                 bool backward, double scale) {
  const plan::Kind kind = description.kind;
  if (plan::IsIntegral(graph[x].type))
    return absl::UnimplementedError(
        "transform: its input has integers; cast it to f32 or f64");
  if (graph[x].complex && kind == plan::Kind::kRealToReal)
    return OfParts(graph, x, description, backward, scale);
  if (graph[x].complex && kind == plan::Kind::kRealToComplex)
    return absl::UnimplementedError(
        "transform: its input is complex, but must be real");
  if (!std::isfinite(scale)) return Invalid("transform: the scale is ", scale);
  Node node = {
      .op = Op::kTransform,
      .operands = {x},
      .shape = description.stored_shapes.output,
      .complex = !plan::IsReal(kind, plan::Side::kOutput),
      .type = graph[x].type,
      .transform = {kind, backward || kind == plan::Kind::kComplexToReal,
                    scale}};
  if (kind == plan::Kind::kRealToComplex) node.transform.backward = false;
  for (size_t index = 0; index < description.axes.size(); ++index) {
    const int axis = description.axes[index];
    TransformedAxis each = {axis, description.shape[axis]};
    if (!description.bases.empty())
      each.basis = description.bases[index % description.bases.size()];
    if (!description.end_weights.empty())
      each.end_weights = description.end_weights[index];
    for (const plan::Side side : plan::kSides) {
      if (!description.firsts[side].empty())
        each.first[side] = description.firsts[side][axis];
    }
    node.transform.axes.push_back(each);
  }
  if (node.elements() != 0 && graph[x].elements() != 0) {
    const absl::Status status =
        plan::MakeProblem(DescriptionOf(graph, node)).status();
    if (!status.ok()) return Invalid("transform: ", status.message());
  }
  return Add(graph, std::move(node));
}

}  // namespace morpho::graph
