module;

#include <cstdint>

module morpho.plan.tree.edge;

namespace morpho::plan {
namespace {

// The edge of `side` that only places and weights the elements.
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

void Arrange(Edge& edge, Arrangement arrangement, bool pairs,
             Twist twist = {}) {
  edge.arrangement = arrangement;
  edge.pairs = pairs;
  edge.twist = twist;
}

// Types I are the real or imaginary part of a padded transform. The others are
// Makhoul's, which need no padding.
Reduction Trigonometric(Basis basis, Edge input, Edge output) {
  using enum Arrangement;
  const int64_t n = input.length;
  const bool even = n % 2 == 0;
  // Each sine transform is a cosine transform between a reversal and changes of
  // sign.
  input.alternates = output.reversed = basis == Basis::kDst2;
  input.reversed = output.alternates =
      basis == Basis::kDst3 || basis == Basis::kDst4;
  output.doubles = true;
  switch (basis) {
    case Basis::kDct1:
      input.pairs = input.halves_ends = true;
      return {Kind::kRealToComplex, 2 * (n - 1), {input, output}};
    case Basis::kDst1:
      input.pairs = true;
      ++input.range.first;
      ++output.range.first;
      output.twist = {.modulus = 4, .phase = 3};
      return {Kind::kRealToComplex, 2 * (n + 1), {input, output}};
    case Basis::kDct2:
    case Basis::kDst2:
      Arrange(input, kEvensThenOdds, even);
      Arrange(output, kMirrored, true, {4 * n, 1});
      return {Kind::kRealToComplex, n, {input, output}};
    case Basis::kDct3:
    case Basis::kDst3:
      Arrange(input, kMirrored, true, {4 * n, 1});
      Arrange(output, kEvensThenOdds, even);
      output.doubles = false;
      return {Kind::kComplexToReal, n, {input, output}};
    default:
      break;
  }
  if (even) {
    Arrange(input, kFromBothEnds, true, {8 * n, 4, 1});
    Arrange(output, kFromBothEnds, true, {2 * n, 1});
    return {Kind::kComplex, n / 2, {input, output}};
  }
  Arrange(input, kEvensThenOdds, false, {2 * n, 1});
  input.alternates = true;
  output.twist = {8 * n, 2, 1};
  return {Kind::kComplex, n, {input, output}};
}

}  // namespace

bool KeepsPairs(const Edge& edge) {
  return edge.arrangement == Arrangement::kInOrder &&
         (edge.range.first | edge.range.count | edge.hop |
          (edge.wraps ? edge.length : 0)) %
                 2 ==
             0;
}

Reduction Reduce(const Problem& problem, int axis) {
  const Dimension& dimension = problem.dimensions[axis];
  Edge input = PlainEdge(problem, axis, Side::kInput);
  Edge output = PlainEdge(problem, axis, Side::kOutput);
  if (IsTrigonometric(dimension.basis))
    return Trigonometric(dimension.basis, input, output);

  Reduction reduction = {.kind = axis == 0 ? problem.kind : Kind::kComplex,
                         .length = dimension.length};
  const bool real_input = IsReal(reduction.kind, Side::kInput);
  const bool real_output = IsReal(reduction.kind, Side::kOutput);
  const bool negacyclic = dimension.basis == Basis::kNegacyclic;
  input.pairs = real_input && dimension.length % 2 == 0;
  output.pairs = real_output && dimension.length % 2 == 0;
  if (negacyclic) {
    // Modulo x^n + 1, real polynomials are complex ones modulo x^(n/2) - i. The
    // twist makes those cyclic.
    const Twist twist = {2 * dimension.length, -1};
    Arrange(input, Arrangement::kHalves, true, twist);
    if (real_output) Arrange(output, Arrangement::kHalves, true, twist);
    reduction = {Kind::kComplex, dimension.length / 2};
  } else if (real_input && real_output) {
    reduction.kind = Kind::kRealToComplex;
  }
  const bool always = negacyclic || (real_input && real_output);
  if (always || dimension.ranges.input != Range() || dimension.windowed)
    reduction.edges.input = input;
  if ((always && real_output) || dimension.ranges.output != Range())
    reduction.edges.output = output;
  return reduction;
}

}  // namespace morpho::plan
