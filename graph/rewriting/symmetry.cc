module;

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"

module morpho.graph.rewriting.symmetry;

import morpho.graph.elementwise;
import morpho.graph.views;
import morpho.graph.writer;
import morpho.plan;

namespace morpho::graph {
namespace {

using plan::Side;

// Whether `node` is a complex transform that has all of its spectrum on `side`.
bool HasWholeSpectrum(const Graph& graph, const Node& node, Side side) {
  if (node.op != Op::kTransform || node.transform.kind != plan::Kind::kComplex)
    return false;
  const Shape& shape =
      side == Side::kInput ? graph.OperandOf(node).shape : node.shape;
  return absl::c_all_of(node.transform.axes, [&](const TransformedAxis& each) {
    return each.length > 2 && shape[each.axis] == each.length &&
           each.first[side] == 0 && each.basis == plan::Basis::kFourier &&
           each.end_weights == plan::PerSide<plan::EndWeights>();
  });
}

// The length of each axis of `transform`, by its place from the end, which
// broadcasting keeps.
std::map<int, int64_t> LengthsOf(const Node& transform) {
  std::map<int, int64_t> lengths;
  for (const TransformedAxis& each : transform.transform.axes)
    lengths[each.axis - transform.rank()] = each.length;
  return lengths;
}

// Writes the real part of one transform.
class Halver : Writer {
 public:
  Halver(Graph& graph, Node inverse)
      : Writer(graph),
        inverse_(std::move(inverse)),
        lengths_(LengthsOf(inverse_)) {}

  std::optional<int> Run() && {
    // An odd length by itself takes a complex transform anyway.
    if (lengths_.size() == 1 && lengths_.begin()->second % 2 == 1)
      return std::nullopt;
    const int z = inverse_.operands.front();
    // A forward transform is the backward one of the mirror image.
    const bool mirrors = !inverse_.transform.backward;
    const int half = OnHalf(z, mirrors);
    if (!has_real_input_) return std::nullopt;
    Node node = AsReal(inverse_, Side::kOutput,
                       Plus(half, Do(Op::kConjugate, {OnHalf(z, !mirrors)})));
    node.transform.scale /= 2;
    const int result = AddValid(std::move(node));
    return status().ok() ? std::optional(result) : std::nullopt;
  }

 private:
  int64_t HalfOf(int axis) const {
    return axis == lengths_.rbegin()->first ? lengths_.at(axis) / 2 + 1
                                            : lengths_.at(axis);
  }

  // The complex transform `node`, with reals on `side` and with `operand`.
  Node AsReal(Node node, Side side, int operand) const {
    const bool forward = side == Side::kInput;
    node.operands = {operand};
    node.complex = forward;
    node.transform.kind =
        forward ? plan::Kind::kRealToComplex : plan::Kind::kComplexToReal;
    node.transform.backward = !forward;
    std::ranges::sort(node.transform.axes, {}, &TransformedAxis::axis);
    const int halved = node.transform.axes.back().axis;
    if (forward) node.shape[halved] = HalfOf(halved - node.rank());
    return node;
  }

  int AddValid(Node transform) {
    const absl::Status valid =
        plan::MakeProblem(DescriptionOf(graph_, transform)).status();
    return valid.ok() ? Intern(graph_, std::move(transform)) : Checked(valid);
  }

  // The reals of which `node` is the spectrum, along the same axes.
  std::optional<int> RealsOf(const Node& node) {
    if (!HasWholeSpectrum(graph_, node, Side::kOutput) ||
        LengthsOf(node) != lengths_)
      return std::nullopt;
    const Node& operand = graph_.OperandOf(node);
    if (!operand.complex) return node.operands.front();
    if (operand.op != Op::kCast || graph_.OperandOf(operand).complex)
      return std::nullopt;
    return Checked(Cast(graph_, operand.operands.front(), operand.storage,
                        /*complex=*/false));
  }

  // Whether the elements of `node` have the same frequencies as its operands'.
  bool KeepsFrequencies(const Node& node) const {
    if (node.op != Op::kArrange)
      return IsElementwise(node.op) && node.op != Op::kStored;
    return absl::c_all_of(lengths_, [&](const auto& each) {
      return node.rank() + each.first >= 0 &&
             node.axes.end()[each.first] >= 0 &&
             node.axes.end()[each.first] ==
                 graph_.OperandOf(node).rank() + each.first;
    });
  }

  // Node `number` at each k of the half spectrum, or if it `mirrors` at -k.
  int OnHalf(int number, bool mirrors) {
    if (const auto known = known_.find({number, mirrors});
        known != known_.end())
      return known->second;
    return known_[{number, mirrors}] = Make(number, mirrors);
  }

  int Make(int number, bool mirrors) {
    Node node = graph_[number];
    std::vector<int> axes;
    for (const auto& [axis, length] : lengths_) {
      if (node.rank() + axis >= 0 && node.shape.end()[axis] > 1)
        axes.push_back(axis);
    }
    if (const std::optional<int> reals = RealsOf(node)) {
      has_real_input_ = true;
      const int half = AddValid(AsReal(node, Side::kInput, *reals));
      return mirrors != node.transform.backward ? Do(Op::kConjugate, {half})
                                                : half;
    }
    if (axes.empty() || !KeepsFrequencies(node) || depth_ == kMostDepth) {
      for (const int axis : axes)
        number = Checked(Slice(graph_, number, axis, 0, mirrors ? -1 : 1,
                               HalfOf(axis), Boundary::kWrap));
      return number;
    }
    ++depth_;
    for (int& operand : node.operands) operand = OnHalf(operand, mirrors);
    --depth_;
    for (const int axis : axes) node.shape.end()[axis] = HalfOf(axis);
    return Intern(graph_, std::move(node));
  }

  // It bounds the stack.
  static constexpr int kMostDepth = 64;

  const Node inverse_;
  const std::map<int, int64_t> lengths_;
  std::map<std::pair<int, bool>, int> known_;
  int depth_ = 0;
  bool has_real_input_ = false;
};

}  // namespace

std::optional<Graph> Halved(const Graph& graph) {
  const std::vector<int> uses = UsesOf(graph);
  // A gradient takes its real part by a cast.
  const auto is_real_part = [&](const Node& node) {
    return (node.op == Op::kReal ||
            (node.op == Op::kCast && !node.complex &&
             node.storage == graph.OperandOf(node).type)) &&
           uses[node.operands.front()] == 1 &&
           HasWholeSpectrum(graph, graph.OperandOf(node), Side::kInput);
  };
  if (absl::c_none_of(graph.nodes, is_real_part)) return std::nullopt;
  Graph halved;
  bool has_changed = false;
  Rewrite(graph, halved, [&](int number, Node node) {
    const std::optional<int> real =
        is_real_part(graph[number])
            ? Halver(halved, halved.OperandOf(node)).Run()
            : std::nullopt;
    has_changed |= real.has_value();
    return real ? *real : Intern(halved, std::move(node));
  }).IgnoreError();
  return has_changed ? std::optional(std::move(halved)) : std::nullopt;
}

}  // namespace morpho::graph
