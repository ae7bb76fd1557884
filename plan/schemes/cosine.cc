module;

#include <cassert>
#include <cstdint>
#include <utility>

module morpho.plan.schemes.cosine;

namespace morpho::plan {

Reduction CosineReduction(const Problem& problem, int axis) {
  using enum Arrangement;
  const Basis basis = problem.dimensions[axis].basis;
  assert(IsTrigonometric(basis));
  Edge input = PlainEdge(problem, axis, Side::kInput);
  Edge output = PlainEdge(problem, axis, Side::kOutput);
  const int64_t n = input.length;
  const bool even = n % 2 == 0;
  const bool third = basis == Basis::kDct3 || basis == Basis::kDst3;
  input.alternates = output.reversed = basis == Basis::kDst2;
  input.reversed = output.alternates =
      basis == Basis::kDst3 || basis == Basis::kDst4;
  output.doubles = !third;
  for (Edge* edge : {&input, &output}) {
    if (edge->reversed)
      std::swap(edge->end_weights.first, edge->end_weights.last);
  }
  if (basis == Basis::kDct1) {
    input.pairs = true;
    input.end_weights.first /= 2;
    input.end_weights.last /= 2;
    return {axis, Kind::kRealToComplex, 2 * (n - 1), {input, output}};
  }
  if (basis == Basis::kDst1) {
    input.pairs = true;
    ++input.range.first;
    ++output.range.first;
    output.twist = {.modulus = 4, .phase = 3};
    return {axis, Kind::kRealToComplex, 2 * (n + 1), {input, output}};
  }
  if (basis == Basis::kDct2 || basis == Basis::kDst2) {
    return {axis,
            Kind::kRealToComplex,
            n,
            {Arranged(input, kEvensThenOdds, even),
             Arranged(output, kMirrored, true, {4 * n, 1})}};
  }
  if (third) {
    return {axis,
            Kind::kComplexToReal,
            n,
            {Arranged(input, kMirrored, true, {4 * n, 1}),
             Arranged(output, kEvensThenOdds, even)}};
  }
  if (even) {
    return {axis,
            Kind::kComplex,
            n / 2,
            {Arranged(input, kFromBothEnds, true, {8 * n, 4, 1}),
             Arranged(output, kFromBothEnds, true, {2 * n, 1})}};
  }
  input.alternates = true;
  output.twist = {8 * n, 2, 1};
  return {axis,
          Kind::kComplex,
          n,
          {Arranged(input, kEvensThenOdds, false, {2 * n, 1}), output}};
}

}  // namespace morpho::plan
