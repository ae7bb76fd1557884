module;

#include <cmath>
#include <set>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"

module morpho.graph.rewriting.expressions;

namespace morpho::graph {
namespace {

constexpr int kLoadInstructions = 6;

// For real operands in f32, and for complex ones.
std::pair<int, int> InstructionsOf(Op op) {
  using enum Op;
  switch (op) {
    case kScalar:
    case kConstant:
      return {0, 0};
    case kMultiply:
      return {1, 4};
    case kAbsolute:
      return {1, 12};
    case kDivide:
    case kSquareRoot:
      return {8, 40};
    case kExp:
      return {10, 90};
    case kLog:
    case kLog1p:
    case kExpm1:
    case kErf:
      return {20, 70};
    case kTanh:
      return {20, 140};
    case kSine:
    case kCosine:
      return {40, 120};
    case kAngle:
    case kFloorDivide:
    case kRemainder:
      return {40, 40};
    case kPower:
      return {60, 160};
    default:
      return {1, 2};
  }
}

// For `node` itself.
int OwnInstructions(const Graph& graph, const Node& node) {
  if (node.op == Op::kConcatenate) return 3 * std::ssize(node.operands);
  // A thread computes it once for all its elements.
  if (node.elements() == 1) return 1;
  if (IsRead(node)) return kLoadInstructions;
  const Node& last = node.operands.empty() ? node : graph[node.operands.back()];
  const bool multiplies =
      node.op == Op::kPower && last.op == Op::kConstant &&
      last.constant.value == std::round(last.constant.value.real());
  const auto [real, complex] =
      InstructionsOf(multiplies ? Op::kDivide : node.op);
  return (node.complex || last.complex ? complex : real) *
         (real > 1 && plan::Bytes(node.type) == 8 ? 2 : 1);
}

// Calls `visit` once with each node that is `pending`, and with the operands of
// each for which it returns true, from the last.
void Walk(const Graph& graph, std::set<int> pending,
          absl::FunctionRef<bool(int)> visit) {
  while (!pending.empty()) {
    const int node = pending.extract(std::prev(pending.end())).value();
    if (visit(node))
      pending.insert(graph[node].operands.begin(), graph[node].operands.end());
  }
}

}  // namespace

bool IsRead(const Node& node) {
  using enum Op;
  return HasOwnKernel(node.op) ||
         absl::c_linear_search(
             std::array{kInput, kTable, kTransform, kReduce, kAtomic, kStored},
             node.op);
}

Work WorkOf(const Graph& graph, int node) {
  Work work;
  Walk(graph, {node}, [&](int number) {
    const Node& each = graph[number];
    work.instructions += OwnInstructions(graph, each);
    if (!IsRead(each)) return true;
    work.arrays += 2 * each.elements() >= graph[node].elements() ? 1 : 0;
    work.waits |= !each.operands.empty();
    return false;
  });
  return work;
}

int InstructionsOf(const Graph& graph, const std::set<int>& nodes) {
  int count = 0;
  Walk(graph, nodes, [&](int node) {
    count += OwnInstructions(graph, graph[node]);
    return !IsRead(graph[node]);
  });
  return count;
}

double InstructionsOf(const Transform& transform) {
  // About 4 log2 n.
  double count = 0;
  for (const TransformedAxis& each : transform.axes)
    count += 4 * std::log2(each.length);
  return count;
}

std::vector<int> NodesInStep(const Graph& graph, int node,
                             absl::FunctionRef<bool(int)> ends) {
  std::vector<int> found;
  Walk(graph, {node}, [&](int each) {
    if (graph[each].shape != graph[node].shape) return false;
    if (IsElementwise(graph[each].op) && !ends(each)) return true;
    found.push_back(each);
    return false;
  });
  return found;
}

std::vector<int> TransformsInStep(const Graph& graph, int node) {
  std::vector<int> found =
      NodesInStep(graph, node, [&](int each) { return IsRead(graph[each]); });
  std::erase_if(found,
                [&](int each) { return graph[each].op != Op::kTransform; });
  return found;
}

}  // namespace morpho::graph
