module;

#include <iterator>
#include <vector>

module morpho.graph.special_values;

namespace morpho::graph {
namespace {

// Whether a finite result of `node` may depend on the special values of
// `operand`, as at a branch cut or in a comparison.
bool TellsApart(const Graph& graph, const Node& node, int operand) {
  switch (node.op) {
    case Op::kNegate:
    case Op::kConjugate:
    case Op::kAbsolute:
    case Op::kNorm:
    case Op::kAdd:
    case Op::kSubtract:
    case Op::kMultiply:
    case Op::kExp:
    case Op::kSine:
    case Op::kCosine:
    case Op::kWhere:
    case Op::kComplex:
    case Op::kDetach:
    case Op::kStored:
    case Op::kExpm1:
    case Op::kErf:
      return false;
    case Op::kDivide:
      return operand == node.operands.back() &&
             graph[operand].op != Op::kAbsolute;
    case Op::kCast:
      return plan::IsIntegral(node.type);
    default:
      return IsElementwise(node.op);
  }
}

}  // namespace

std::vector<bool> ExactNodes(const Graph& graph) {
  std::vector<bool> exact(graph.nodes.size());
  for (const Argument& output : graph.outputs) exact[output.node] = true;
  for (int number = std::ssize(exact) - 1; number >= 0; --number) {
    const Node& node = graph[number];
    for (const int operand : node.operands) {
      // Only a gradient is cast from complex to real.
      const bool hides =
          node.op == Op::kTransform ||
          (node.op == Op::kCast && graph[operand].complex && !node.complex);
      if ((exact[number] && !hides) || TellsApart(graph, node, operand))
        exact[operand] = true;
    }
  }
  return exact;
}

}  // namespace morpho::graph
