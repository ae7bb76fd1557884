module;

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.graph.convolution;

import morpho.assign;
import morpho.assign.padded_lengths;
import morpho.graph.elementwise;
import morpho.graph.transforms;
import morpho.graph.views;

namespace morpho::graph {
namespace {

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

// Overlap-save: the blocks along `axis` of `x` that `description` takes,
// counted by a new axis before that.
absl::StatusOr<int> Blocks(Graph& graph, int x,
                           const plan::Description& description, int axis) {
  const int64_t length = description.shape[axis];
  const int64_t blocks =
      plan::DivideUp(description.stored_shapes.output[axis], description.hop);
  MORPHO_ASSIGN_OR_RETURN(
      x, Slice(graph, x, axis, -description.firsts.input[axis], 1,
               (blocks - 1) * description.hop + length, Boundary::kZero));
  return Frames(graph, x, axis, length, description.hop);
}

// The transform of `filter` that `transforms` has, times their scale.
absl::StatusOr<int> SpectrumOf(Graph& graph, int filter, bool correlates,
                               const plan::ConvolutionTransforms& transforms) {
  for (const int axis :
       correlates ? transforms.signal.axes : std::vector<int>()) {
    const int64_t taps = graph[filter].shape[axis];
    MORPHO_ASSIGN_OR_RETURN(filter,
                            Slice(graph, filter, axis, taps - 1, -1, taps));
  }
  if (correlates) {
    MORPHO_ASSIGN_OR_RETURN(filter, Apply(graph, Op::kConjugate, {filter}));
  }
  return Transformed(graph, filter, transforms.filter,
                     transforms.signal.spectrum_shape,
                     /*backward=*/false, transforms.scale);
}

}  // namespace

absl::StatusOr<int> AddConvolution(Graph& graph, int signal, int filter,
                                   plan::Convolution convolution,
                                   const plan::Target& target) {
  const bool real = !graph[signal].complex && !graph[filter].complex;
  convolution.signal = {
      .kind = real ? plan::Kind::kRealToReal : plan::Kind::kComplex,
      .scalar = graph[signal].type,
      .shape = graph[signal].shape,
      .axes = convolution.signal.axes};
  convolution.filter_shape = graph[filter].shape;
  MORPHO_ASSIGN_OR_RETURN(convolution, plan::Complete(std::move(convolution)));
  MORPHO_ASSIGN_OR_RETURN(
      const plan::Padding padding,
      assign::BestPadding(convolution, target, assign::Strategy::kBalance));
  plan::ConvolutionTransforms transforms =
      plan::TransformsOf(convolution, padding);
  plan::Description& whole = transforms.signal;
  const int last = whole.axes.back();
  // The planner inverts a negacyclic axis only by itself.
  if (whole.axes.size() > 1 && whole.bases.back() == plan::Basis::kNegacyclic) {
    transforms.filter.bases.back() = whole.bases.back() = plan::Basis::kFourier;
    ++whole.spectrum_shape[last];
    transforms.scale /= 2;
  }
  MORPHO_ASSIGN_OR_RETURN(
      filter, SpectrumOf(graph, filter, convolution.correlates, transforms));

  plan::Description each = {.kind = transforms.filter.kind,
                            .shape = whole.shape,
                            .axes = whole.axes,
                            .bases = whole.bases};
  Shape spectrum = whole.spectrum_shape;
  Shape firsts = whole.firsts.output;
  Shape kept = whole.stored_shapes.output;
  if (padding.hop != 0) {
    MORPHO_ASSIGN_OR_RETURN(signal, Blocks(graph, signal, whole, last));
    kept[last] = padding.hop;
    for (Shape* shape : {&each.shape, &spectrum, &kept})
      shape->insert(shape->begin() + last, 1);
    firsts.insert(firsts.begin() + last, 0);
    each.axes = {last + 1};
    MORPHO_ASSIGN_OR_RETURN(filter, Reshape(graph, filter, spectrum));
  }
  MORPHO_ASSIGN_OR_RETURN(signal,
                          Transformed(graph, signal, each, spectrum, false, 1));
  MORPHO_ASSIGN_OR_RETURN(int result,
                          Apply(graph, Op::kMultiply, {signal, filter}));
  if (real) each.kind = plan::Kind::kComplexToReal;
  each.firsts.output = firsts;
  MORPHO_ASSIGN_OR_RETURN(result,
                          Transformed(graph, result, each, kept, true, 1));
  if (padding.hop == 0) return result;
  MORPHO_ASSIGN_OR_RETURN(result,
                          OverlapAdd(graph, result, last + 1, padding.hop));
  return Slice(graph, result, last, 0, 1, whole.stored_shapes.output[last]);
}

}  // namespace morpho::graph
