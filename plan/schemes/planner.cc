module;

#include <cstdint>
#include <utility>
#include <vector>

module morpho.plan.schemes.planner;

import morpho.plan.schemes.convolution;
import morpho.plan.schemes.fourier;
import morpho.plan.tree;
import morpho.plan.tree.edge;

namespace morpho::plan {
namespace {

// `problem` with the Fourier transform of `reduction` in the place of axis 0.
Problem Reduced(Problem problem, const Reduction& reduction) {
  Dimension& first = problem.dimensions.front();
  if (first.basis != Basis::kFourier) first = {reduction.length, first.strides};
  problem.kind = reduction.kind;
  return problem;
}

// An edge needs its axis in natural order, and that at both ends of its passes.
void Anchor(const Reduction& reduction, int axis, Node& root) {
  if (!reduction.edges.input && !reduction.edges.output) return;
  const std::vector<Piece*> pieces = PiecesOf(root, axis);
  for (int64_t* extent : {&pieces.front()->ends.input.extent,
                          &pieces.back()->ends.output.extent}) {
    if (*extent == 0) *extent = reduction.length;
  }
}

void AttachEdges(const Problem& problem, const Reduction& reduction, int axis,
                 Node& root) {
  const std::vector<Piece*> pieces = PiecesOf(root, axis);
  pieces.front()->ends.input.edge = reduction.edges.input;
  pieces.back()->ends.output.edge = reduction.edges.output;
  if (reduction.edges.output && IsReal(problem.kind, Side::kOutput) &&
      (axis == 0 || IsTrigonometric(problem))) {
    Passes(root).back()->real_result = true;
  }
}

// Each axis has passes of its own, as the reals between them are not those of a
// transform of higher rank.
std::vector<Candidate> TrigonometricTrees(const Problem& problem,
                                          const Target& target) {
  std::vector<Candidate> sequences = {
      {.root = {.scheme = Scheme::kCooleyTukey}}};
  for (int axis = 0; axis < problem.rank; ++axis) {
    const Reduction reduction = Reduce(problem, axis);
    Problem alone = problem;
    alone.rank = 1;
    std::swap(alone.dimensions.front(), alone.dimensions[axis]);
    std::vector<Candidate> trees =
        FourierTrees(Reduced(std::move(alone), reduction), target);
    for (Candidate& tree : trees) {
      for (Piece* piece : PiecesOf(tree.root, 0)) piece->axis = axis;
      Anchor(reduction, axis, tree.root);
      AttachEdges(problem, reduction, axis, tree.root);
      tree.root = {.scheme = Scheme::kTrigonometric,
                   .children = {std::move(tree.root)}};
    }
    sequences = Then(sequences, trees);
  }
  return sequences;
}

std::vector<Candidate> TreesWithEdges(const Problem& problem,
                                      const Target& target) {
  std::vector<Reduction> reductions;
  reductions.reserve(problem.rank);
  for (int axis = 0; axis < problem.rank; ++axis)
    reductions.push_back(Reduce(problem, axis));
  std::vector<Candidate> trees = FourierTrees(
      reductions.empty() ? problem : Reduced(problem, reductions.front()),
      target);
  for (Candidate& tree : trees) {
    for (int axis = 0; axis < problem.rank; ++axis)
      Anchor(reductions[axis], axis, tree.root);
    if (problem.filters) tree.root = RoundTrip(problem, std::move(tree.root));
    for (int axis = 0; axis < problem.rank; ++axis)
      AttachEdges(problem, reductions[axis], axis, tree.root);
  }
  return trees;
}

}  // namespace

std::vector<Candidate> Candidates(const Problem& problem,
                                  const Target& target) {
  std::vector<Candidate> candidates = IsTrigonometric(problem)
                                          ? TrigonometricTrees(problem, target)
                                          : TreesWithEdges(problem, target);
  for (Candidate& candidate : candidates) DeriveLoops(problem, candidate.root);
  return candidates;
}

}  // namespace morpho::plan
