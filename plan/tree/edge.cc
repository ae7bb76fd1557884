module morpho.plan.tree.edge;

#include <optional>

import morpho.plan.problem.cover;

namespace morpho::plan {

Edge PlainEdge(const Problem& problem, int axis, Side side) {
  const Dimension& dimension = problem.dimensions[axis];
  Edge edge = {
      .length = AxisLength(problem, side, axis),
      .range = {dimension.ranges[side].first, Extent(problem, side, axis)},
      .hop = problem.hop,
      .end_weights = dimension.end_weights[side],
      .windowed = side == Side::kInput && dimension.windowed};
  if (const std::optional<Cover> cover = CoverOf(problem, side, axis)) {
    edge.range = cover->outer;
    edge.inner = cover->inner;
  }
  edge.wraps =
      edge.hop == 0 && edge.range.first + edge.range.count > edge.length;
  return edge;
}

Edge Arranged(Edge edge, Arrangement arrangement, bool pairs, Twist twist) {
  edge.arrangement = arrangement;
  edge.pairs = pairs;
  edge.twist = twist;
  return edge;
}

bool KeepsPairs(const Edge& edge, const Range& held) {
  return edge.arrangement == Arrangement::kInOrder &&
         ((edge.range.first + held.first) | held.count | edge.hop |
          (edge.wraps ? edge.length : 0)) %
                 2 ==
             0;
}

}  // namespace morpho::plan
