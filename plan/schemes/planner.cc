module;

#include <cstdint>
#include <span>
#include <vector>

module morpho.plan.schemes.planner;

import morpho.plan.schemes.convolution;
import morpho.plan.schemes.cosine;
import morpho.plan.schemes.fourier;

namespace morpho::plan {
namespace {

// An axis that is not in cosines or sines.
Reduction FourierReduction(const Problem& problem, int axis) {
  const Dimension& dimension = problem.dimensions[axis];
  const Kind kind = axis == 0 ? problem.kind : Kind::kComplex;
  const bool negacyclic = dimension.basis == Basis::kNegacyclic;
  Reduction reduction = {
      axis, kind == Kind::kRealToReal ? Kind::kRealToComplex : kind,
      dimension.length};
  if (negacyclic) reduction = {axis, Kind::kComplex, dimension.length / 2};
  for (const Side side : kSides) {
    Edge edge = PlainEdge(problem, axis, side);
    const bool real = IsReal(kind, side);
    edge.pairs = real && dimension.length % 2 == 0;
    // Modulo x^n + 1, real polynomials are complex ones modulo x^(n/2) - i. The
    // twist makes those cyclic.
    if (negacyclic && real)
      edge = Arranged(edge, Arrangement::kHalves, true,
                      {2 * dimension.length, -1});
    if ((negacyclic && real) || kind == Kind::kRealToReal || edge.windowed ||
        edge.end_weights != EndWeights() || dimension.ranges[side] != Range())
      reduction.edges[side] = edge;
  }
  return reduction;
}

// Each axis has passes of its own, as the reals between them are not those of a
// transform of higher rank.
Candidates CosineTrees(const Problem& problem, const Target& target,
                       std::span<const int64_t> wanted) {
  std::vector<Candidates> sections(problem.rank);
  for (int axis = 0; axis < problem.rank; ++axis) {
    const Reduction reduction = CosineReduction(problem, axis);
    for (const auto& [root, cycles] :
         FourierTrees(problem, {&reduction, 1}, target, wanted))
      sections[axis].push_back({{Scheme::kTrigonometric, {root}}, cycles});
  }
  return Sequences(sections);
}

}  // namespace

Candidates CandidatesFor(const Problem& problem, const Target& target,
                         std::span<const int64_t> wanted) {
  if (IsTrigonometric(problem)) return CosineTrees(problem, target, wanted);
  std::vector<Reduction> reductions(problem.rank);
  for (int axis = 0; axis < problem.rank; ++axis)
    reductions[axis] = FourierReduction(problem, axis);
  Candidates trees = FourierTrees(problem, reductions, target, wanted);
  if (!problem.filters) return trees;
  for (Candidate& tree : trees)
    tree.root = ConvolutionTree(tree.root, reductions);
  return trees;
}

}  // namespace morpho::plan
