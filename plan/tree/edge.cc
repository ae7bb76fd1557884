module morpho.plan.tree.edge;

namespace morpho::plan {

Edge PlainEdge(const Problem& problem, int axis, Side side) {
  const Dimension& dimension = problem.dimensions[axis];
  const bool input = side == Side::kInput;
  const bool halved = axis == 0 && problem.kind != Kind::kComplex &&
                      !IsReal(problem.kind, side);
  Edge edge = {
      .length = halved ? SpectrumLength(dimension.length, dimension.basis)
                       : dimension.length,
      .range = {dimension.ranges[side].first, Extent(problem, side, axis)},
      .hop = problem.hop,
      .windowed = input && dimension.windowed};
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

bool KeepsPairs(const Edge& edge) {
  return edge.arrangement == Arrangement::kInOrder &&
         (edge.range.first | edge.range.count | edge.hop |
          (edge.wraps ? edge.length : 0)) %
                 2 ==
             0;
}

}  // namespace morpho::plan
