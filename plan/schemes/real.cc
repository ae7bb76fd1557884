module;

#include <cstdint>
#include <utility>
#include <vector>

module morpho.plan.schemes.real;

namespace morpho::plan {
namespace {

// Gives the axis `real_extent` complex elements on the real side, and the half
// spectrum on the other, where `step` is taken.
Node Wrap(Scheme scheme, const Problem& problem, Node complex,
          int64_t real_extent, RealStep step) {
  const std::vector<Piece*> pieces = PiecesOf(complex, 0);
  const int64_t spectrum_extent = problem.dimensions.front().length / 2 + 1;
  const bool forward = problem.kind == Kind::kRealToComplex;
  pieces.front()->ends.input.extent = forward ? real_extent : spectrum_extent;
  pieces.back()->ends.output.extent = forward ? spectrum_extent : real_extent;
  (forward ? pieces.back() : pieces.front())->real_step = step;
  return {.scheme = scheme, .children = {std::move(complex)}};
}

}  // namespace

Node HalfLength(const Problem& problem, Node complex) {
  return Wrap(Scheme::kHalfLength, problem, std::move(complex),
              problem.dimensions.front().length / 2,
              problem.kind == Kind::kRealToComplex ? RealStep::kUntangle
                                                   : RealStep::kTangle);
}

Node ThroughComplex(const Problem& problem, Node complex) {
  return Wrap(Scheme::kThroughComplex, problem, std::move(complex),
              problem.dimensions.front().length,
              problem.kind == Kind::kRealToComplex ? RealStep::kNone
                                                   : RealStep::kWeigh);
}

Node SeparateRealStep(const Problem& problem) {
  // It is the outermost piece of the axis, with length 1.
  const int64_t half = problem.dimensions.front().length / 2;
  const Piece piece = problem.kind == Kind::kRealToComplex
                          ? Piece{.split = {half, 1}, .index = 1}
                          : Piece{.split = {1, half}, .index = 0};
  return {.pass = {.pieces = {piece}}};
}

}  // namespace morpho::plan
