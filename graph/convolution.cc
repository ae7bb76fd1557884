module;

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"

module morpho.graph.convolution;

import morpho.graph.elementwise;
import morpho.graph.transforms;
import morpho.graph.views;

namespace morpho::graph {
namespace {

// Four padded lengths to an octave.
constexpr int64_t kRungBound = 8;

// The outputs of `mode` among those of the full convolution.
plan::Range OutputsOf(Mode mode, bool correlates, int64_t n, int64_t m) {
  const plan::Range ranges[] = {{0, n + m - 1},
                                {(m - 1) / 2, n},
                                {std::min(n, m) - 1, std::abs(n - m) + 1},
                                {correlates ? m - 1 : 0, n}};
  return ranges[static_cast<int>(std::min(mode, Mode::kCausal))];
}

// `description` of `x`, whose axes are left with `extents`.
absl::StatusOr<int> Transformed(Graph& graph, int x,
                                plan::Description description,
                                const Shape& extents, bool backward,
                                double scale) {
  const Shape lengths = std::exchange(description.shape, graph[x].shape);
  description.stored_shapes.output = description.shape;
  for (const int axis : description.axes) {
    description.shape[axis] = lengths[axis];
    description.stored_shapes.output[axis] = extents[axis];
  }
  return AddTransform(graph, x, description, backward, scale);
}

}  // namespace

absl::StatusOr<int> AddConvolution(Graph& graph, int signal, int filter,
                                   std::span<const int> axes, Mode mode,
                                   bool correlates) {
  const Shape own = graph[signal].shape;
  const Shape taps = graph[filter].shape;
  if (own.size() != taps.size() || graph[signal].elements() == 0 ||
      graph[filter].elements() == 0)
    return Invalid("convolution: the shapes (", absl::StrJoin(own, ", "),
                   ") and (", absl::StrJoin(taps, ", "),
                   ") must have as many axes, and some elements");
  const bool real = !graph[signal].complex && !graph[filter].complex;
  plan::Description description = {
      .kind = real ? plan::Kind::kRealToComplex : plan::Kind::kComplex,
      .shape = own,
      .axes = {axes.begin(), axes.end()},
      .bases = std::vector<plan::Basis>(axes.size())};
  // Where what wraps round is dropped its sign does not matter, and this basis
  // needs no untangling. The planner inverts it only by itself.
  if (real && mode != Mode::kCircular && axes.size() == 1)
    description.bases.back() = plan::Basis::kNegacyclic;
  Shape firsts(own.size());
  Shape counts = own;
  double scale = description.bases.back() == plan::Basis::kNegacyclic ? 2 : 1;
  for (const int axis : axes) {
    const int64_t n = own[axis];
    const int64_t m = taps[axis];
    if (mode == Mode::kCircular && m > n)
      return Invalid("convolution: a filter of ", m,
                     " is longer than its period of ", n);
    const auto [first, count] = OutputsOf(mode, correlates, n, m);
    firsts[axis] = first;
    counts[axis] = count;
    description.shape[axis] =
        mode == Mode::kCircular
            ? n
            : 2 * plan::RungAbove(
                      plan::DivideUp(
                          std::max({n + m - 1 - first, first + count, n, m}),
                          2),
                      kRungBound);
    scale /= static_cast<double>(description.shape[axis]);
    if (!correlates) continue;
    MORPHO_ASSIGN_OR_RETURN(filter, Slice(graph, filter, axis, m - 1, -1, m));
  }
  if (correlates) {
    MORPHO_ASSIGN_OR_RETURN(filter, Apply(graph, Op::kConjugate, {filter}));
  }
  Shape spectrum = description.shape;
  if (real)
    spectrum[axes.back()] =
        plan::SpectrumLength(spectrum[axes.back()], description.bases.back());
  MORPHO_ASSIGN_OR_RETURN(
      signal, Transformed(graph, signal, description, spectrum, false, 1));
  MORPHO_ASSIGN_OR_RETURN(
      filter, Transformed(graph, filter, description, spectrum, false, scale));
  MORPHO_ASSIGN_OR_RETURN(const int product,
                          Apply(graph, Op::kMultiply, {signal, filter}));
  if (real) description.kind = plan::Kind::kComplexToReal;
  description.firsts.output = firsts;
  return Transformed(graph, product, description, counts, true, 1);
}

}  // namespace morpho::graph
