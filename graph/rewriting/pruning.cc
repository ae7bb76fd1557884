module;

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.graph.rewriting.pruning;

import morpho.graph.views;

namespace morpho::graph {
namespace {

using plan::Side;

// A cropped side goes by way of memory, so it must be this much smaller.
constexpr int64_t kLeastGain = 4;

// The indices from `first` to before `second`.
using Run = std::pair<int64_t, int64_t>;
// For each axis, rising runs with gaps between them. Nothing has no element.
using Box = std::optional<std::vector<std::vector<Run>>>;

Box WholeOf(const Shape& shape) {
  std::vector<std::vector<Run>> axes;
  axes.reserve(shape.size());
  for (const int64_t extent : shape) axes.push_back({{0, extent}});
  return axes;
}

// Makes `box` hold `other` too.
void Widen(Box& box, const Box& other) {
  if (!box) box = other;
  if (!box || !other) return;
  for (int axis = 0; axis < std::ssize(*box); ++axis) {
    std::vector<Run> all;
    std::ranges::merge((*box)[axis], (*other)[axis], std::back_inserter(all));
    std::vector<Run>& runs = (*box)[axis] = {};
    for (const Run& run : all) {
      if (runs.empty() || run.first > runs.back().second) runs.push_back(run);
      runs.back().second = std::max(runs.back().second, run.second);
    }
  }
}

// What is within `extent` of `box`, once it is moved by `shift` along `axis`.
Box Moved(Box box, int axis, int64_t shift, int64_t extent) {
  if (!box) return box;
  std::vector<Run>& runs = (*box)[axis];
  for (auto& [first, stop] : runs) {
    first = std::max<int64_t>(first + shift, 0);
    stop = std::min(stop + shift, extent);
  }
  std::erase_if(runs, [](const Run& run) { return run.first >= run.second; });
  return runs.empty() ? std::nullopt : box;
}

// If `node` is the sum of its operands, each moved along Node::axis among
// zeros: how far each is moved.
std::optional<std::vector<int64_t>> ShiftsOf(const Graph& graph,
                                             const Node& node) {
  if (node.op == Op::kSlice && node.step == 1 &&
      node.boundary <= Boundary::kZero)
    return std::vector{-node.first};
  std::vector<int64_t> shifts;
  int64_t shift = 0;
  for (const int operand : node.operands) {
    const Shape& shape = graph[operand].shape;
    shifts.push_back(shift);
    if (node.op == Op::kConcatenate) {
      shift += shape[node.axis];
    } else if (node.op != Op::kAdd || shape != node.shape || shape.empty()) {
      return std::nullopt;
    }
  }
  return shifts.empty() ? std::nullopt : std::optional(shifts);
}

// For each node, what is read of it.
std::vector<Box> ReadOf(const Graph& graph, const std::vector<int>& needed) {
  std::vector<Box> boxes(graph.nodes.size());
  for (const Argument& output : graph.outputs)
    boxes[output.node] = WholeOf(graph[output.node].shape);
  for (const int number : std::views::reverse(needed)) {
    const Node& node = graph[number];
    const auto shifts = ShiftsOf(graph, node);
    for (int which = 0; which < std::ssize(node.operands); ++which) {
      const Shape& shape = graph[node.operands[which]].shape;
      Widen(boxes[node.operands[which]],
            shifts ? Moved(boxes[number], node.axis, -(*shifts)[which],
                           shape[node.axis])
                   : WholeOf(shape));
    }
  }
  return boxes;
}

// For each node, what may be other than zero.
std::vector<Box> SupportOf(const Graph& graph, const std::vector<int>& needed) {
  std::vector<Box> boxes(graph.nodes.size());
  for (const int number : needed) {
    const Node& node = graph[number];
    if (const auto shifts = ShiftsOf(graph, node)) {
      for (int which = 0; which < std::ssize(node.operands); ++which)
        Widen(boxes[number], Moved(boxes[node.operands[which]], node.axis,
                                   (*shifts)[which], node.shape[node.axis]));
      continue;
    }
    const bool is_zero =
        node.op == Op::kConstant
            ? node.constant == Constant()
            : (node.op == Op::kArrange || node.op == Op::kCast) &&
                  !boxes[node.operands.front()];
    if (!is_zero) boxes[number] = WholeOf(node.shape);
  }
  return boxes;
}

// The shortest run that holds `runs`. With a `period` it may wrap round.
Run HullOf(const std::vector<Run>& runs, std::optional<int64_t> period) {
  Run hull = {runs.front().first, runs.back().second};
  for (int next = 1; period && next < std::ssize(runs); ++next) {
    const Run wrapped = {runs[next].first, runs[next - 1].second + *period};
    if (wrapped.second - wrapped.first < hull.second - hull.first)
      hull = wrapped;
  }
  return hull;
}

// For each axis of a transform, the run to which its `side`, of `shape`, can be
// cropped; none if that gains too little.
std::vector<Run> CropsOf(const Node& node, Side side, const Shape& shape,
                         const Box& box) {
  const Transform& transform = node.transform;
  if (!box || transform.axes.size() < 2) return {};
  std::vector<Run> crops;
  int64_t whole = 1;
  int64_t kept = 1;
  for (const TransformedAxis& each : transform.axes) {
    const int64_t extent = shape[each.axis];
    const bool halved = transform.kind != plan::Kind::kComplex &&
                        &each == &transform.axes.back();
    if (each.basis != plan::Basis::kFourier || each.first[side] != 0 ||
        extent > each.length)
      return {};
    Run run = HullOf((*box)[each.axis], extent == each.length && !halved
                                            ? std::optional(extent)
                                            : std::nullopt);
    if (halved) run.first = 0;
    crops.push_back(run);
    whole *= extent;
    kept *= run.second - run.first;
  }
  return kept * kLeastGain <= whole ? crops : std::vector<Run>();
}

absl::StatusOr<int> AddPruned(Graph& graph, const Node& whole,
                              const Box& support, const Box& read) {
  Node node = whole;
  const std::vector<TransformedAxis>& axes = whole.transform.axes;
  const auto inputs =
      CropsOf(whole, Side::kInput, graph.OperandOf(whole).shape, support);
  for (int index = 0; index < std::ssize(inputs); ++index) {
    const auto [first, stop] = inputs[index];
    MORPHO_ASSIGN_OR_RETURN(
        node.operands.front(),
        Slice(graph, node.operands.front(), axes[index].axis, first, 1,
              stop - first, Boundary::kWrap));
    node.transform.axes[index].first.input = first;
  }
  const auto outputs = CropsOf(whole, Side::kOutput, whole.shape, read);
  for (int index = 0; index < std::ssize(outputs); ++index) {
    const auto [first, stop] = outputs[index];
    node.shape[axes[index].axis] = stop - first;
    node.transform.axes[index].first.output = first;
  }
  if (node == whole || !plan::MakeProblem(DescriptionOf(graph, node)).ok())
    return Intern(graph, whole);
  int result = Intern(graph, std::move(node));
  for (int index = 0; index < std::ssize(outputs); ++index) {
    const int axis = axes[index].axis;
    const int64_t extent = whole.shape[axis];
    MORPHO_ASSIGN_OR_RETURN(
        result, Slice(graph, result, axis, 0, 1, extent, Boundary::kZero));
    MORPHO_ASSIGN_OR_RETURN(
        result, Slice(graph, result, axis, -outputs[index].first, 1, extent,
                      Boundary::kWrap));
  }
  return result;
}

}  // namespace

Graph Pruned(const Graph& graph) {
  const std::vector<int> needed = NeededNodes(graph);
  const std::vector<Box> supports = SupportOf(graph, needed);
  const std::vector<Box> reads = ReadOf(graph, needed);
  Graph pruned;
  const absl::Status status =
      Rewrite(graph, pruned, [&](int number, Node node) -> absl::StatusOr<int> {
        if (node.op != Op::kTransform) return Intern(pruned, std::move(node));
        return AddPruned(pruned, node, supports[graph[number].operands.front()],
                         reads[number]);
      });
  return status.ok() ? pruned : graph;
}

}  // namespace morpho::graph
