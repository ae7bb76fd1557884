module;

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.graph.batching;

import morpho.graph.arguments;
import morpho.graph.views;

namespace morpho::graph {
namespace {

// A node of the new graph, and whether it has the new axis.
struct Made {
  int node = 0;
  bool batched = false;
};

// `x` with the new axis, and after that at least `rank` others.
absl::StatusOr<int> WithBatch(Graph& graph, Made x, int64_t count, int rank) {
  std::vector<int> axes(graph[x.node].rank());
  absl::c_iota(axes, 0);
  if (!x.batched) axes.insert(axes.begin(), -1);
  while (std::ssize(axes) <= rank) axes.insert(axes.begin() + 1, -1);
  Shape shape(axes.size(), 1);
  shape.front() = count;
  return Arrange(graph, x.node, std::move(axes), shape);
}

// Makes `node` work after a new first axis.
void AddAxis(Node& node, int64_t count) {
  node.shape.insert(node.shape.begin(), count);
  if (!IsElementwise(node.op)) ++node.axis;
  for (int& axis : node.axes) axis += axis >= 0 ? 1 : 0;
  if (node.op == Op::kArrange) node.axes.insert(node.axes.begin(), 0);
  for (TransformedAxis& each : node.transform.axes) ++each.axis;
}

// Whether an element of `node` depends on where along `axis` it lies.
bool WorksAlong(const Node& node, int axis) {
  switch (node.op) {
    case Op::kTable:
      return true;
    case Op::kFrames:
      return axis == node.axis || axis == node.axis + 1;
    case Op::kIndex:
    case Op::kSlice:
    case Op::kOverlapAdd:
    case Op::kConcatenate:
    case Op::kBanded:
      return axis == node.axis;
    case Op::kGather:
    case Op::kScatter:
      return absl::c_linear_search(node.axes, axis);
    default:
      return HasOwnKernel(node.op) ? axis >= BatchRankOf(node)
                                   : node.Transforms(axis);
  }
}

// Disjoint sets of the axes of a graph's nodes. That of 0 is of whole axes.
class AxisSets {
 public:
  explicit AxisSets(const Graph& graph) : parents_(1) {
    for (const Node& node : graph.nodes) {
      firsts_.push_back(std::ssize(parents_));
      parents_.resize(parents_.size() + node.rank());
    }
    absl::c_iota(parents_, 0);
  }

  int Find(int node, int axis) {
    int set = firsts_[node] + axis;
    while (parents_[set] != set) set = parents_[set] = parents_[parents_[set]];
    return set;
  }
  void Join(int one, int other) {
    parents_[std::max(one, other)] = std::min(one, other);
  }

 private:
  std::vector<int> firsts_;
  std::vector<int> parents_;
};

// For each axis of operand `which` of `node`, that of `node` which is cut with
// it; -1 for none.
std::vector<int> PartnersOf(const Graph& graph, const Node& node, int which) {
  const Node& operand = graph[node.operands[which]];
  std::vector<int> partners(operand.rank(), -1);
  if (node.op == Op::kReshape) {
    for (const auto& [from, to] : RegroupingsOf(operand.shape, node.shape))
      partners[from.back()] = to.back();
    return partners;
  }
  std::vector<Source> sources(node.rank());
  for (int axis = 0; axis < node.rank(); ++axis) sources[axis] = {axis, true};
  sources = SourcesOf(graph, node, which, std::move(sources));
  for (int axis = 0; axis < operand.rank(); ++axis) {
    if (sources[axis].exact) partners[axis] = sources[axis].axis;
  }
  return partners;
}

AxisSets AxisSetsOf(const Graph& graph) {
  AxisSets sets(graph);
  const std::vector<int> needed = NeededNodes(graph);
  for (const int number : needed) {
    const Node& node = graph[number];
    std::vector<bool> has_partner(node.rank());
    for (int which = 0; which < std::ssize(node.operands); ++which) {
      const std::vector<int> partners = PartnersOf(graph, node, which);
      for (int axis = 0; axis < std::ssize(partners); ++axis) {
        const int partner = partners[axis];
        sets.Join(sets.Find(node.operands[which], axis),
                  partner < 0 ? 0 : sets.Find(number, partner));
        if (partner >= 0) has_partner[partner] = true;
      }
    }
    for (int axis = 0; axis < node.rank(); ++axis) {
      if (node.shape[axis] <= 1 || WorksAlong(node, axis) ||
          (node.op == Op::kReshape && !has_partner[axis]))
        sets.Join(sets.Find(number, axis), 0);
    }
  }
  // As in x + x.T, where runs would leave out all but the diagonal's blocks.
  for (const int number : needed) {
    for (int axis = 0; axis < graph[number].rank(); ++axis) {
      for (int other = 0; other < axis; ++other) {
        if (sets.Find(number, axis) == sets.Find(number, other))
          sets.Join(sets.Find(number, axis), 0);
      }
    }
  }
  return sets;
}

}  // namespace

absl::StatusOr<Graph> Batched(const Graph& graph, int64_t count,
                              std::span<const std::optional<Layout>> layouts) {
  if (layouts.size() != graph.inputs.size())
    return Invalid("there are ", layouts.size(), " layouts for ",
                   graph.inputs.size(), " inputs");
  Graph batch = {.scalars = graph.scalars};
  std::vector<Made> made(graph.nodes.size());
  for (int input = 0; input < std::ssize(layouts); ++input) {
    const auto& [number, own] = graph.inputs[input];
    Shape shape = graph[number].shape;
    made[number].batched = layouts[input].has_value();
    if (made[number].batched) shape.insert(shape.begin(), count);
    MORPHO_ASSIGN_OR_RETURN(
        made[number].node,
        AddInput(batch, shape, layouts[input].value_or(own)));
  }
  for (const int number : NeededNodes(graph)) {
    Node node = graph[number];
    if (node.op == Op::kInput) continue;
    const bool batched = made[number].batched = absl::c_any_of(
        node.operands, [&](int operand) { return made[operand].batched; });
    for (int& operand : node.operands) {
      const Made x = made[operand];
      operand = x.node;
      if (x.batched && HasOwnKernel(node.op) &&
          (node.op < Op::kSpread || &operand != node.operands.data()))
        return absl::UnimplementedError(
            "the calls of a batch must share the points of a non-uniform "
            "transform");
      // Broadcasting repeats the operands of an elementwise node by itself.
      if (batched && node.operands.size() > 1 && !HasOwnKernel(node.op) &&
          (x.batched || !IsElementwise(node.op))) {
        MORPHO_ASSIGN_OR_RETURN(operand,
                                WithBatch(batch, x, count, node.rank()));
      }
    }
    if (batched) AddAxis(node, count);
    MORPHO_ASSIGN_OR_RETURN(made[number].node, Add(batch, std::move(node)));
  }
  for (const auto& [number, layout] : graph.outputs) {
    MORPHO_ASSIGN_OR_RETURN(const int node,
                            WithBatch(batch, made[number], count, 0));
    MORPHO_RETURN_IF_ERROR(
        AddOutput(batch, node, {layout.scalar, layout.complex}));
  }
  return batch;
}

Batches BatchesOf(const Graph& graph) {
  AxisSets sets = AxisSetsOf(graph);
  Batches batches = {.numbers = decltype(Batches::numbers)(graph.nodes.size())};
  std::map<int, int> numbers = {{0, -1}};
  for (const int node : NeededNodes(graph)) {
    for (int axis = 0; axis < graph[node].rank(); ++axis) {
      const auto [known, is_new] =
          numbers.try_emplace(sets.Find(node, axis), batches.extents.size());
      const int number = known->second;
      if (is_new) batches.extents.push_back(0);
      batches.numbers[node].push_back(number);
      if (number >= 0)
        batches.extents[number] =
            std::gcd(batches.extents[number], graph[node].shape[axis]);
    }
  }
  return batches;
}

absl::StatusOr<Graph> Shard(const Graph& graph,
                            std::span<const int64_t> parts) {
  const Batches batches = BatchesOf(graph);
  if (!absl::c_equal(batches.extents, parts, [](int64_t extent, int64_t count) {
        return count > 0 && extent % count == 0;
      }))
    return Invalid("the parts do not divide the graph's batches");
  Graph shard;
  MORPHO_RETURN_IF_ERROR(Rewrite(graph, shard, [&](int number, Node node) {
    for (int axis = 0; axis < node.rank(); ++axis) {
      if (const int batch = batches.numbers[number][axis]; batch >= 0)
        node.shape[axis] /= parts[batch];
    }
    return Add(shard, std::move(node));
  }));
  for (std::vector<Argument>* arguments : {&shard.inputs, &shard.outputs}) {
    for (auto& [node, layout] : *arguments)
      layout.strides = plan::PackedStrides(shard[node].shape);
  }
  return shard;
}

}  // namespace morpho::graph
