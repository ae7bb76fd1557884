module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"

module morpho.graph.planning.division;

import morpho.graph.planning.routes;
import morpho.graph.rewriting.expansion;
import morpho.graph.rewriting.expressions;
import morpho.graph.views;

namespace morpho::graph {
namespace {

using plan::Kind;

// Fields that are stacked along an axis of at most this many can meet in a
// tile.
constexpr int64_t kMostFields = 8;
// A tile of columns has this many side by side.
constexpr int64_t kColumns = 16;

// A part takes several axes while they have at most this many bytes.
constexpr int64_t kMostTileBytes = 40 << 10;
// With fewer terms to a maximum, too many of its atomics would change it.
constexpr int64_t kLeastAtomicTerms = 1 << 15;

class Divider {
 public:
  Divider(const Graph& graph, Division division, const plan::Target& target)
      : old_(graph),
        division_(division),
        target_(target),
        uses_(UsesOf(graph)),
        measured_(uses_.size()) {
    for (const int number : NeededNodes(graph)) {
      const Node& node = graph[number];
      if (node.op != Op::kNorm && node.op != Op::kAbsolute) continue;
      const int operand = node.operands.front();
      measured_[operand] = graph[operand].op == Op::kTransform &&
                           graph[operand].complex && uses_[operand] == 1;
    }
  }

  Schedule Run() && {
    Rewrite(old_, new_, std::bind_front(&Divider::Visit, this)).IgnoreError();
    return {std::move(new_), std::move(uncut_)};
  }

 private:
  int Visit(int old, Node node) {
    if (node.op == Op::kSlice) return Select(std::move(node));
    if (node.op == Op::kTransform && !measured_[old])
      return OfTransform(old, node);
    if (node.op == Op::kReduce) return OfReduction(std::move(node));
    if (!node.operands.empty() && measured_[old_[old].operands.front()])
      return OfMeasure(old, std::move(node));
    return Intern(new_, std::move(node));
  }

  int OfTransform(int old, const Node& node) {
    const bool bare =
        new_[AsRead(new_, node)].op == Op::kInput &&
        uses_[old] == std::ranges::count(old_.outputs, old, &Argument::node);
    const std::optional<int> divided = bare ? std::nullopt : Divide(node);
    return divided ? *divided : *uncut_.insert(Intern(new_, node)).first;
  }

  // Where only magnitudes are used, only they need room in LDS or memory.
  int OfMeasure(int old, Node node) {
    const Node whole = new_.OperandOf(node);
    Node measured = whole;
    measured.complex = false;
    measured.transform.measure = node.op == Op::kNorm
                                     ? plan::Measure::kPower
                                     : plan::Measure::kMagnitude;
    if (const std::optional<int> divided = Divide(measured)) return *divided;
    node.operands = {OfTransform(old_[old].operands.front(), whole)};
    return Intern(new_, std::move(node));
  }

  // The planner's passes have no sums, but a maximum can join them as atomics.
  int OfReduction(Node node) {
    if (node.reduction == Reduction::kMaximum &&
        new_.OperandOf(node).elements() >=
            kLeastAtomicTerms * node.elements() &&
        absl::c_any_of(TransformsInStep(new_, node.operands.front()),
                       [&](int each) { return uncut_.contains(each); })) {
      if (const absl::StatusOr<int> atomic = AddAsAtomic(new_, node);
          atomic.ok())
        return *atomic;
    }
    return Intern(new_, std::move(node));
  }

  bool HasColumns(const Node& node) const {
    int axis = node.rank() - 1;
    while (!node.Transforms(axis) && node.shape[axis] == 1) --axis;
    return !node.Transforms(axis);
  }

  bool Fits(const Node& node) const {
    int64_t lines = 1;
    for (int axis = 0; axis < node.rank(); ++axis)
      lines *= node.Transforms(axis) ? 1 : node.shape[axis];
    return !OptionsOf(new_, node, node.type, lines,
                      {HasColumns(node), HasColumns(node)}, target_)
                ->all.empty();
  }

  // The part of `whole` that takes `operand` along `axes`, fastest first.
  Node PartOf(const Node& whole, int operand,
              std::span<const TransformedAxis> axes) const {
    Node part = {.op = Op::kTransform,
                 .operands = {operand},
                 .shape = new_[operand].shape,
                 .type = whole.type,
                 .transform = {whole.transform.kind,
                               whole.transform.backward,
                               1,
                               {axes.rbegin(), axes.rend()}}};
    if (part.transform.kind != Kind::kRealToReal &&
        axes.front().axis != whole.transform.axes.back().axis)
      part.transform.kind = Kind::kComplex;
    part.complex = !plan::IsReal(part.transform.kind, plan::Side::kOutput);
    for (const TransformedAxis& each : axes)
      part.shape[each.axis] = whole.shape[each.axis];
    return part;
  }

  // A forward transform begins with the fastest axes, and a backward one ends
  // with them. Nothing if it is left whole.
  std::optional<int> Divide(const Node& whole) {
    if (division_ == Division::kWhole) return std::nullopt;
    const std::vector<TransformedAxis> axes = DimensionsOf(whole.transform);
    int operand = whole.operands.front();
    std::vector<std::span<const TransformedAxis>> parts;
    for (std::span<const TransformedAxis> rest = axes; !rest.empty();
         rest = rest.subspan(parts.back().size())) {
      size_t count = 1;
      for (; count < rest.size() && division_ != Division::kAxes &&
             whole.transform.kind != Kind::kRealToReal;
           ++count) {
        const Node larger = PartOf(whole, operand, rest.first(count + 1));
        double elements = (larger.transform.kind == Kind::kComplex ? 1 : 0.5) *
                          (HasColumns(larger) ? kColumns : 1);
        for (const TransformedAxis& each : larger.transform.axes)
          elements *= static_cast<double>(each.length);
        if (elements * 2 * plan::Bytes(whole.type) > kMostTileBytes ||
            !Fits(larger))
          break;
      }
      parts.push_back(rest.first(count));
    }
    if (division_ == Division::kFewest && parts.size() > 1) {
      const auto trees = TreesOf(new_, whole, target_);
      if (!trees->empty() &&
          plan::Leaves(trees->front().root).size() < parts.size())
        return std::nullopt;
    }
    if (whole.transform.backward) absl::c_reverse(parts);
    // The first part need not take the lines that a later one would not read.
    const Shape read = ShapeRead(new_, whole);
    for (int axis = 0; axis < whole.rank(); ++axis) {
      if (read[axis] < new_[operand].shape[axis] &&
          std::ranges::count(parts.front(), axis, &TransformedAxis::axis) ==
              0 &&
          TransformsInStep(new_, operand).empty())
        operand =
            Slice(new_, operand, axis, 0, 1, read[axis]).value_or(operand);
    }
    for (const auto& each : parts) {
      Node part = PartOf(whole, operand, each);
      if (&each == &parts.back()) {
        part.complex = whole.complex;
        part.transform.scale = whole.transform.scale;
        part.transform.measure = whole.transform.measure;
      }
      if (!Fits(part)) return std::nullopt;
      operand = &each == &parts.front() ? FieldByField(part)
                                        : Intern(new_, std::move(part));
    }
    return operand;
  }

  // The transform of a stack is the stack of the transforms, each of which can
  // then meet the transforms before it, and computes only its own field.
  int FieldByField(const Node& part) {
    Node stack = new_.OperandOf(part);
    if (stack.op != Op::kConcatenate || part.Transforms(stack.axis) ||
        std::ssize(stack.operands) > kMostFields)
      return Intern(new_, part);
    stack.shape = part.shape;
    stack.complex = part.complex;
    for (int& field : stack.operands) {
      Node own = part;
      own.operands = {field};
      own.shape[stack.axis] = new_[field].shape[stack.axis];
      if (!Fits(own)) return Intern(new_, part);
      field = Intern(new_, std::move(own));
    }
    return Intern(new_, std::move(stack));
  }

  // Likewise, one field of a transform is the transform of that field. An
  // overlap-add crops its own result.
  int Select(Node slice) {
    Node whole = new_.OperandOf(slice);
    if (whole.op == Op::kOverlapAdd && whole.axis == slice.axis &&
        slice.step == 1 && slice.boundary == Boundary::kNone) {
      whole.first += slice.first;
      whole.shape = slice.shape;
      return Intern(new_, std::move(whole));
    }
    if (whole.op == Op::kConcatenate && whole.axis == slice.axis &&
        slice.shape[slice.axis] == 1 && slice.boundary == Boundary::kNone &&
        std::ssize(whole.operands) == whole.shape[slice.axis]) {
      const int field = whole.operands[slice.first];
      if (new_[field].complex == slice.complex) return field;
    }
    if (whole.op != Op::kTransform || uncut_.contains(slice.operands.front()) ||
        whole.Transforms(slice.axis) || slice.shape[slice.axis] != 1 ||
        slice.boundary != Boundary::kNone ||
        whole.shape[slice.axis] > kMostFields)
      return Intern(new_, std::move(slice));
    Node field = slice;
    field.operands = whole.operands;
    field.shape = new_.OperandOf(field).shape;
    field.shape[slice.axis] = 1;
    field.complex = new_.OperandOf(field).complex;
    whole.shape = slice.shape;
    whole.operands = {Intern(new_, std::move(field))};
    return Intern(new_, Fits(whole) ? whole : slice);
  }

  const Graph& old_;
  const Division division_;
  const plan::Target& target_;
  const std::vector<int> uses_;
  // The transforms of which only the magnitude or the power is used.
  std::vector<bool> measured_;
  Graph new_;
  std::set<int> uncut_;
};

}  // namespace

Schedule Divided(const Graph& graph, Division division,
                 const plan::Target& target) {
  return Divider(graph, division, target).Run();
}

}  // namespace morpho::graph
