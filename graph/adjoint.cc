module;

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <numbers>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.graph.adjoint;

import morpho.graph.indexing;
import morpho.graph.reductions;
import morpho.graph.views;
import morpho.graph.writer;

namespace morpho::graph {
namespace {

using plan::Basis;
using plan::Kind;
using plan::Side;

// The same transform the other way, with the weights that make it the adjoint.
Transform Transposed(Transform transform) {
  const Kind kind = transform.kind;
  transform.backward = !transform.backward;
  for (TransformedAxis& axis : transform.axes) {
    std::swap(axis.first.input, axis.first.output);
    std::swap(axis.end_weights.input, axis.end_weights.output);
    const auto weigh = [&](Side side, bool first, bool last) {
      const double weight = side == Side::kInput ? 2 : 0.5;
      // An axis of one element has both weights.
      axis.end_weights[side].first *= first ? weight : 1;
      axis.end_weights[side].last *= last ? weight : 1;
    };
    const bool cosine = axis.basis <= Basis::kDct4;
    if (axis.basis == Basis::kNegacyclic) {
      transform.kind =
          transform.backward ? Kind::kComplexToReal : Kind::kRealToComplex;
    } else if (axis.basis == Basis::kDct1) {
      for (const Side side : plan::kSides) weigh(side, true, true);
    } else if (axis.basis == Basis::kDct2 || axis.basis == Basis::kDst2) {
      axis.basis = cosine ? Basis::kDct3 : Basis::kDst3;
      weigh(Side::kInput, cosine, !cosine);
    } else if (axis.basis == Basis::kDct3 || axis.basis == Basis::kDst3) {
      axis.basis = cosine ? Basis::kDct2 : Basis::kDst2;
      weigh(Side::kOutput, cosine, !cosine);
    } else if (&axis == &transform.axes.back() && kind != Kind::kComplex &&
               kind != Kind::kRealToReal) {
      const bool forward = kind == Kind::kRealToComplex;
      weigh(forward ? Side::kInput : Side::kOutput, true, axis.length % 2 == 0);
      transform.scale *= forward ? 0.5 : 2;
      transform.kind = forward ? Kind::kComplexToReal : Kind::kRealToComplex;
    }
  }
  return transform;
}

Argument Packed(const Graph& graph, int number) {
  const Node& node = graph[number];
  return {number, {node.type, node.complex, plan::PackedStrides(node.shape)}};
}

// It adds the adjoint to the graph that it is given.
class Differentiator : Writer {
 public:
  explicit Differentiator(Graph& graph)
      : Writer(graph), gradients_(graph.nodes.size()) {}

  absl::StatusOr<Graph> Run(std::span<const std::optional<Layout>> given,
                            std::span<const int> wanted) && {
    const std::vector<bool> needed = Dependents(graph_, wanted);
    const std::vector<Argument> outputs = std::exchange(graph_.outputs, {});
    for (size_t index = 0; index < outputs.size(); ++index) {
      const int node = outputs[index].node;
      if (const std::optional<Layout>& layout = given[index])
        Accumulate(node,
                   Checked(AddInput(graph_, graph_[node].shape, *layout)));
    }
    for (int node = std::ssize(needed) - 1; node >= 0 && status().ok();
         --node) {
      const std::optional<int> gradient = gradients_[node];
      const Node copy = graph_[node];
      if (!gradient || !needed[node]) continue;
      type_ = copy.type;
      for (int which = 0; which < std::ssize(copy.operands); ++which) {
        if (needed[copy.operands[which]])
          Accumulate(copy.operands[which],
                     IsElementwise(copy.op)
                         ? OfElementwise(copy, node, which, *gradient)
                         : OfView(copy, node, which, *gradient));
      }
    }
    for (const int input : wanted) {
      const auto [node, layout] = graph_.inputs[input];
      const int gradient = gradients_[node].value_or(Intern(
          graph_, {.shape = graph_[node].shape, .type = graph_[node].type}));
      MORPHO_RETURN_IF_ERROR(
          AddOutput(graph_, gradient, {layout.scalar, layout.complex}));
    }
    if (!status().ok())
      return absl::Status(status().code(), absl::StrCat("in the gradient: ",
                                                        status().message()));
    // The graph itself has reported them.
    for (Node& node : graph_.nodes) node.reports = false;
    return std::move(graph_);
  }

 private:
  int Constant(std::complex<double> value) {
    return AddConstant(graph_, value, type_);
  }

  int Zeros(const Node& like) {
    return Intern(graph_, {.shape = like.shape, .type = type_});
  }

  // Adds `gradient`, which has the shape that `node` was broadcast to.
  void Accumulate(int node, int gradient) {
    const Shape shape = graph_[node].shape;
    gradient = Checked(Cast(graph_, gradient, graph_[node].type,
                            graph_[node].complex && graph_[gradient].complex));
    if (!status().ok()) return;
    const int extra = graph_[gradient].rank() - std::ssize(shape);
    std::vector<int> summed;
    std::vector<int> kept;
    for (int axis = 0; axis < graph_[gradient].rank(); ++axis) {
      if (axis < extra || shape[axis - extra] == 1) summed.push_back(axis);
      if (axis >= extra) kept.push_back(axis);
    }
    gradient = Checked(
        Arrange(graph_, Checked(Sum(graph_, gradient, summed, true)), kept));
    std::optional<int>& known = gradients_[node];
    known = known ? Do(Op::kAdd, {*known, gradient}) : gradient;
  }

  // The share of operand `which` in the gradient `g` of `node`, which is `y`.
  int OfElementwise(const Node& node, int y, int which, int g) {
    using enum Op;
    const int x = node.operands[which];
    const int other = node.operands[node.operands.size() - 1 - which];
    const auto chain = [&](int derivative) {
      return Times(g, Do(kConjugate, {derivative}));
    };
    const auto over = [&](int divisor) {
      return Do(kDivide, {g, Do(kConjugate, {divisor})});
    };
    // It masks a derivative and not `g`, or an adjoint's adjoint would give
    // NaN.
    const auto unless_zero = [&](int tested, int value) {
      return Do(kWhere,
                {Do(kEqual, {tested, Constant(0)}), Constant(0), value});
    };
    switch (node.op) {
      case kNegate:
      case kConjugate:
        return Do(node.op, {g});
      case kImaginary:
        return Times(g, Constant({0, 1}));
      case kAbsolute:
        if (graph_[x].complex)
          return Times(g, unless_zero(y, Do(kDivide, {x, y})));
        return Do(kWhere, {Do(kLess, {Constant(0), x}), g,
                           Do(kWhere, {Do(kLess, {x, Constant(0)}),
                                       Do(kNegate, {g}), Constant(0)})});
      case kNorm:
        return Times(Times(g, Constant(2)), x);
      case kAngle:
        if (!graph_[x].complex) return Zeros(node);
        return unless_zero(x, chain(Do(kDivide, {Constant({0, -1}), x})));
      case kSquareRoot:
        return over(Times(y, Constant(2)));
      case kExp:
        return chain(y);
      case kLog:
        return over(x);
      case kSine:
        return chain(Do(kCosine, {x}));
      case kCosine:
        return chain(Do(kNegate, {Do(kSine, {x})}));
      case kTanh:
        return chain(Do(kSubtract, {Constant(1), Times(y, y)}));
      case kLog1p:
        return over(Plus(x, Constant(1)));
      case kExpm1:
        return chain(Do(kExp, {x}));
      case kErf:
        return chain(Times(Do(kExp, {Do(kNegate, {Times(x, x)})}),
                           Constant(2 * std::numbers::inv_sqrtpi)));
      case kSubtract:
        return which == 0 ? g : Do(kNegate, {g});
      case kMultiply:
        return chain(other);
      case kDivide:
        return which == 0 ? over(other)
                          : chain(Do(kNegate, {Do(kDivide, {y, x})}));
      case kPower:
        if (which == 0) {
          const Node& exponent = graph_[other];
          const bool known = exponent.op == kConstant && exponent.rank() == 0;
          const int lower = known ? Constant(exponent.constant.value - 1.0)
                                  : Do(kSubtract, {other, Constant(1)});
          return chain(
              unless_zero(other, Times(other, Do(kPower, {x, lower}))));
        }
        // The logarithm of a negative base needs it to be complex.
        return chain(unless_zero(
            other, Times(y, Do(kLog, {Checked(Cast(graph_, other, type_,
                                                   node.complex))}))));
      case kMinimum:
      case kMaximum: {
        // Equal operands share it.
        const int loses = Do(kLess, {node.op == kMinimum ? other : x,
                                     node.op == kMinimum ? x : other});
        return Do(kWhere, {Do(kEqual, {x, other}), Times(g, Constant(0.5)),
                           Do(kWhere, {loses, Constant(0), g})});
      }
      case kComplex:
        return which == 0 ? g : Do(kImaginary, {g});
      case kRemainder:
        return which == 0
                   ? g
                   : Times(Do(kNegate, {g}), Do(kFloorDivide, {other, x}));
      case kFloorDivide:
      case kFloor:
      case kRound:
        return Zeros(node);
      case kWhere:
        return Do(kWhere, {node.operands[0], which == 1 ? g : Constant(0),
                           which == 2 ? g : Constant(0)});
      default:
        return g;
    }
  }

  int OfView(const Node& node, int y, int which, int g) {
    const Shape shape = graph_[node.operands[which]].shape;
    const auto window = [&](int x, int64_t first) {
      return Checked(Slice(graph_, x, node.axis, first, 1, shape[node.axis],
                           Boundary::kZero));
    };
    switch (node.op) {
      case Op::kSlice:
        return OfSlice(node, g);
      case Op::kArrange: {
        std::vector<int> summed;
        std::vector<int> back(shape.size(), -1);
        for (int axis = 0; axis < node.rank(); ++axis)
          (node.axes[axis] < 0 ? summed.emplace_back()
                               : back[node.axes[axis]]) = axis;
        return Checked(
            Arrange(graph_, Checked(Sum(graph_, g, summed, true)), back));
      }
      case Op::kReshape:
        return Checked(Reshape(graph_, g, shape));
      case Op::kFrames:
        return window(Checked(OverlapAdd(graph_, g, node.axis + 1, node.step)),
                      0);
      case Op::kOverlapAdd:
        return Checked(
            Frames(graph_, g, node.axis, shape[node.axis + 1], node.step));
      case Op::kConcatenate: {
        int64_t first = 0;
        for (const int part : std::span(node.operands).first(which))
          first += graph_[part].shape[node.axis];
        return window(g, first);
      }
      case Op::kBanded:
        return OfBanded(node, g);
      case Op::kReduce:
        return OfReduction(node, y, g);
      case Op::kGather:
        return Checked(Scatter(graph_, Zeros(graph_.OperandOf(node)),
                               IndexingOf(node), g, /*adds=*/true));
      case Op::kScatter:
        return OfScatter(node, which, g);
      case Op::kSpread:
      case Op::kInterpolate:
        return OfGridding(node, which, g);
      default:
        return OfTransform(node, g);
    }
  }

  int OfReduction(const Node& node, int y, int g) {
    const int x = node.operands.front();
    const Shape shape = graph_[x].shape;
    if (node.reduction == Reduction::kSum)
      return Checked(BroadcastTo(graph_, g, shape));
    if (node.reduction == Reduction::kFirstMaximum)
      return Where(
          Do(Op::kEqual,
             {Checked(Positions(graph_, shape, node.axes, Type::kInt64)),
              Checked(Reduce(graph_, Reduction::kIndexOfMaximum, x, node.axes,
                             /*keeps=*/true))}),
          g, Constant(0));
    // A NaN is the greatest.
    const int wins =
        Do(Op::kOr, {Do(Op::kEqual, {x, y}),
                     WithBits(Op::kXor, Do(Op::kEqual, {x, x}), 1)});
    const int ties =
        Checked(Sum(graph_, As(Type::kInt32, wins), node.axes, /*keeps=*/true));
    return Where(wins, Do(Op::kDivide, {g, As(type_, ties)}), Constant(0));
  }

  // As in PyTorch, each of the values that are put at one index has its
  // gradient.
  int OfScatter(const Node& node, int which, int g) {
    if (which == 1) {
      const Shape shape = graph_[node.operands[1]].shape;
      return Checked(BroadcastTo(
          graph_, Checked(Gather(graph_, g, IndexingOf(node))), shape));
    }
    return node.reduction == Reduction::kSum
               ? g
               : Checked(Scatter(graph_, g, IndexingOf(node), Constant(0),
                                 /*adds=*/false));
  }

  int OfGridding(Node node, int which, int g) {
    const bool spreads = node.op == Op::kSpread;
    const int x = node.operands[kValues];
    if (spreads || which == kValues) {
      node.op = spreads ? Op::kInterpolate : Op::kSpread;
      node.operands[kValues] = g;
      node.shape = graph_[x].shape;
      node.complex = graph_[g].complex;
    }
    if (which == kValues) return Checked(Add(graph_, std::move(node)));
    ++node.gridding.axes[which - kCoordinates].derivative;
    const int slopes = Checked(Add(graph_, std::move(node)));
    return Times(Do(Op::kConjugate, {spreads ? x : g}), slopes);
  }

  int OfSlice(const Node& node, int g) {
    const int axis = node.axis;
    const int64_t extent = graph_.OperandOf(node).shape[axis];
    const int64_t count = node.shape[axis];
    // First `g` becomes a run of neighbours from index `first` on.
    int64_t first = node.first;
    if (node.step < 0) {
      g = Checked(Slice(graph_, g, axis, count - 1, -1, count));
      first += node.step * (count - 1);
    }
    if (std::abs(node.step) > 1) {
      std::vector<int> axes(node.rank());
      absl::c_iota(axes, 0);
      axes.insert(axes.begin() + axis + 1, -1);
      g = Checked(OverlapAdd(graph_, Checked(Arrange(graph_, g, axes)),
                             axis + 1, std::abs(node.step)));
    }
    const auto image = [&](int64_t start, int64_t step) {
      return Checked(
          Slice(graph_, g, axis, start - first, step, extent, Boundary::kZero));
    };
    const int inside = image(0, 1);
    if (node.boundary == Boundary::kWrap)
      return Do(Op::kAdd,
                {inside, Do(Op::kAdd, {image(-extent, 1), image(extent, 1)})});
    if (node.boundary != Boundary::kReflect) return inside;
    // Each mirror image lacks the end element.
    const auto mirrored = [&](int64_t start, int64_t gap) {
      return Checked(Slice(graph_,
                           Checked(Slice(graph_, g, axis, start - first, -1,
                                         extent - 1, Boundary::kZero)),
                           axis, -gap, 1, extent, Boundary::kZero));
    };
    return Do(
        Op::kAdd,
        {inside, Do(Op::kAdd, {mirrored(-1, 1), mirrored(2 * extent - 2, 0)})});
  }

  int OfBanded(const Node& node, int g) {
    const int64_t rows = std::ssize(node.starts);
    std::vector<int64_t> starts(graph_.OperandOf(node).shape[node.axis]);
    std::vector<std::vector<double>> bands(starts.size());
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t term = 0; term < std::ssize(node.table) / rows; ++term) {
        const double weight = node.table[term * rows + row];
        const int64_t column = node.starts[row] + term;
        if (weight == 0) continue;
        if (bands[column].empty()) starts[column] = row;
        bands[column].resize(row - starts[column]);
        bands[column].push_back(weight);
      }
    }
    return Checked(Banded(graph_, g, node.axis, std::move(starts), bands));
  }

  int OfTransform(const Node& node, int g) {
    const Shape shape = graph_.OperandOf(node).shape;
    Node adjoint = {.op = Op::kTransform,
                    .operands = {g},
                    .shape = ShapeRead(graph_, node),
                    .type = node.type,
                    .transform = Transposed(node.transform)};
    const Kind kind = adjoint.transform.kind;
    adjoint.complex = !plan::IsReal(kind, Side::kOutput);
    g = Checked(Add(graph_, std::move(adjoint)));
    for (const TransformedAxis& each : node.transform.axes)
      g = Checked(
          Slice(graph_, g, each.axis, 0, 1, shape[each.axis], Boundary::kZero));
    return g;
  }

  std::vector<std::optional<int>> gradients_;
  // That of the node whose gradient is being passed on.
  Type type_ = Type::kSingle;
};

}  // namespace

std::vector<bool> Dependents(const Graph& graph, std::span<const int> inputs) {
  std::vector<bool> depends(graph.nodes.size());
  for (const int input : inputs) depends[graph.inputs[input].node] = true;
  for (size_t number = 0; number < depends.size(); ++number) {
    const Node& node = graph.nodes[number];
    depends[number] =
        !plan::IsIntegral(node.type) && node.op != Op::kDetach &&
        (depends[number] || absl::c_any_of(node.operands, [&](int each) {
           return depends[each];
         }));
  }
  return depends;
}

absl::StatusOr<Graph> AdjointOf(
    const Graph& graph, std::span<const std::optional<Layout>> gradients,
    std::span<const int> wanted, std::span<const int> saved) {
  Graph extended = graph;
  MORPHO_ASSIGN_OR_RETURN(Graph adjoint,
                          Differentiator(extended).Run(gradients, wanted));
  for (const int number : saved) {
    Node& node = adjoint.nodes[number];
    node = {.op = Op::kInput,
            .shape = node.shape,
            .complex = node.complex,
            .type = node.type,
            .number = static_cast<int>(adjoint.inputs.size())};
    adjoint.inputs.push_back(Packed(adjoint, number));
  }
  return adjoint;
}

Graph Saving(Graph graph, std::span<const int> saved) {
  for (const int node : saved) graph.outputs.push_back(Packed(graph, node));
  return graph;
}

std::vector<std::optional<Layout>> PackedGradients(
    const Graph& graph, std::span<const int> wanted) {
  const std::vector<bool> depends = Dependents(graph, wanted);
  std::vector<std::optional<Layout>> layouts;
  for (const auto& [node, layout] : graph.outputs) {
    layouts.emplace_back();
    if (depends[node]) layouts.back() = {layout.scalar, layout.complex};
  }
  return layouts;
}

}  // namespace morpho::graph
