module;

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.graph.reductions;

import morpho.graph.views;
import morpho.graph.writer;

namespace morpho::graph {
namespace {

// An order of `x` the other way round, which is its own inverse.
int Reversed(Writer& write, const Graph& graph, int x) {
  return plan::IsIntegral(graph[x].type)
             ? write.WithBits(Op::kXor, x, UINT64_MAX)
             : write.Do(Op::kNegate, {x});
}

}  // namespace

absl::StatusOr<int> Reduce(Graph& graph, Reduction reduction, int x,
                           std::vector<int> axes, bool keeps) {
  const bool sums = reduction == Reduction::kSum;
  const bool indexes = reduction == Reduction::kIndexOfMaximum;
  Node node = {.op = Op::kReduce,
               .operands = {x},
               .shape = graph[x].shape,
               .complex = graph[x].complex,
               .type = indexes ? Type::kInt64 : graph[x].type,
               .reduction = reduction};
  if (node.complex && !sums)
    return absl::UnimplementedError(
        "reduce: the array is complex, and so has no order; its abs or real "
        "part would serve");
  for (int& axis : axes) {
    MORPHO_ASSIGN_OR_RETURN(axis, AxisOf(Op::kReduce, axis, node.rank()));
  }
  std::vector<int> others;
  for (int axis = 0; axis < node.rank(); ++axis) {
    const int64_t times = absl::c_count(axes, axis);
    if (times > 1) return Invalid("reduce: axis ", axis, " is named twice");
    if (times == 0) {
      others.push_back(axis);
    } else if (node.shape[axis] == 0 && !sums) {
      return Invalid("reduce: axis ", axis,
                     " has no elements, and so no extreme");
    } else if (std::exchange(node.shape[axis], 1) != 1) {
      node.axes.push_back(axis);
    }
  }
  if (!node.axes.empty()) {
    MORPHO_ASSIGN_OR_RETURN(x, AddWidened(graph, std::move(node)));
  } else if (indexes) {
    x = Intern(graph, {.shape = node.shape, .type = node.type});
  }
  return keeps ? x : Arrange(graph, x, std::move(others));
}

absl::StatusOr<int> ReduceToLeast(Graph& graph, Reduction reduction, int x,
                                  std::vector<int> axes, bool keeps) {
  Writer write(graph);
  const int most = write.Checked(Reduce(
      graph, reduction, Reversed(write, graph, x), std::move(axes), keeps));
  return write.Result(reduction == Reduction::kIndexOfMaximum
                          ? most
                          : Reversed(write, graph, most));
}

absl::StatusOr<int> Variance(Graph& graph, int x, std::vector<int> axes,
                             bool keeps, double correction, bool root) {
  const Type type = graph[x].type;
  if (plan::IsIntegral(type))
    return absl::UnimplementedError(
        "variance: the array has integers; cast it to f32 or f64");
  double count = 1;
  for (const int axis : axes) {
    MORPHO_ASSIGN_OR_RETURN(const int own,
                            AxisOf(Op::kReduce, axis, graph[x].rank()));
    count *= static_cast<double>(graph[x].shape[own]);
  }
  Writer write(graph);
  const auto norms = [&](int terms) {
    return write.Checked(Sum(graph, write.Do(Op::kNorm, {terms}), axes, keeps));
  };
  // In f64, the moments of f32 numbers lose nothing to their difference, and
  // come from one read.
  x = write.As(Type::kDouble, x);
  const int total =
      write.Checked(Sum(graph, x, axes, keeps || type == Type::kDouble));
  const int spread =
      type == Type::kDouble
          ? norms(write.Minus(x, write.With(Op::kDivide, total, count)))
          : write.With(
                Op::kMaximum,
                write.Minus(norms(x),
                            write.With(Op::kDivide,
                                       write.Do(Op::kNorm, {total}), count)),
                0);
  int result =
      write.With(Op::kDivide, spread, std::max(count - correction, 0.0));
  if (root) {
    // At 0 the gradient is 0, as in PyTorch.
    const int none = write.With(Op::kEqual, result, 0);
    result = write.Where(
        none, write.Real(0, result),
        write.Do(Op::kSquareRoot,
                 {write.Where(none, write.Real(1, result), result)}));
  }
  return write.Result(write.As(type, result));
}

absl::StatusOr<int> Positions(Graph& graph, const Shape& shape,
                              std::span<const int> axes, Type type) {
  Writer write(graph);
  int position = AddInteger(graph, 0, type);
  for (const int axis : axes) {
    std::vector<int> along(shape.size(), -1);
    along[axis] = 0;
    position = write.Plus(
        write.WithBits(Op::kMultiply, position, shape[axis]),
        write.Checked(Arrange(
            graph, write.Checked(AddIndex(graph, shape[axis], type)), along)));
  }
  return write.Result(position);
}

}  // namespace morpho::graph
