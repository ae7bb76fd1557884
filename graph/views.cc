module;

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"

module morpho.graph.views;

import morpho.graph.arguments;
import morpho.graph.elementwise;

namespace morpho::graph {
namespace {

// Keeps the arithmetic on indices within 64 bits.
constexpr int64_t kMaxIndex = int64_t{1} << 50;

// A node of the shape and the type of `x`.
Node Like(const Graph& graph, Op op, int x, int axis = 0) {
  return {.op = op,
          .operands = {x},
          .shape = graph[x].shape,
          .complex = graph[x].complex,
          .type = graph[x].type,
          .axis = axis};
}

}  // namespace

absl::StatusOr<int> AxisOf(Op op, int axis, int rank) {
  if (axis >= -rank && axis < rank) return (axis + rank) % rank;
  return absl::OutOfRangeError(absl::StrCat(NameOf(op), ": axis ", axis,
                                            " is out of range: the array has ",
                                            rank, " axes"));
}

absl::StatusOr<int> Slice(Graph& graph, int x, int axis, int64_t first,
                          int64_t step, int64_t count, Boundary boundary) {
  MORPHO_ASSIGN_OR_RETURN(axis, AxisOf(Op::kSlice, axis, graph[x].rank()));
  const int64_t extent = graph[x].shape[axis];
  if (count <= 1) step = 1;
  if (count < 0 || step == 0 ||
      std::abs(static_cast<double>(first)) +
              std::abs(static_cast<double>(step) * static_cast<double>(count)) >
          kMaxIndex)
    return Invalid("slice: there cannot be ", count, " elements, ", step,
                   " apart, from index ", first);
  const auto [least, most] = std::minmax({first, first + step * (count - 1)});
  const int64_t beyond = count == 0 ? 0 : std::max(-least, most - extent + 1);
  const int64_t reach[] = {0, kMaxIndex, extent, extent - 1};
  if (beyond > 0 && beyond > reach[static_cast<int>(boundary)])
    return Invalid("slice: the indices ", least, " to ", most,
                   " reach too far beyond axis ", axis, ", which has ", extent,
                   " elements");
  if (first == 0 && step == 1 && count == extent) return x;
  Node node = Like(graph, Op::kSlice, x, axis);
  node.shape[axis] = count;
  node.first = first;
  node.step = step;
  node.boundary = beyond > 0 ? boundary : Boundary::kNone;
  return Add(graph, std::move(node));
}

absl::StatusOr<int> Arrange(Graph& graph, int x, std::vector<int> axes,
                            const Shape& shape) {
  Node node = Like(graph, Op::kArrange, x);
  const Shape before = std::exchange(node.shape, {});
  const int rank = std::ssize(before);
  for (const int axis : axes) {
    if (axis < -1 || axis >= rank ||
        (axis >= 0 && absl::c_count(axes, axis) > 1))
      return Invalid("arrange: (", absl::StrJoin(axes, ", "),
                     ") is no order of ", rank, " axes");
    node.shape.push_back(axis >= 0       ? before[axis]
                         : shape.empty() ? 1
                                         : shape[node.shape.size()]);
  }
  for (int axis = 0; axis < rank; ++axis) {
    if (before[axis] != 1 && !absl::c_linear_search(axes, axis))
      return Invalid("arrange: axis ", axis, " has ", before[axis],
                     " elements, and cannot be left out");
  }
  if (node.shape == before && absl::c_is_sorted(axes) &&
      !absl::c_linear_search(axes, -1))
    return x;
  node.axes = std::move(axes);
  return Add(graph, std::move(node));
}

absl::StatusOr<int> Reshape(Graph& graph, int x, Shape shape) {
  const std::string wanted = absl::StrJoin(shape, ", ");
  const int64_t elements = graph[x].elements();
  // In a double, a product that is too large cannot wrap round to the right
  // one.
  double known = 1;
  for (const int64_t extent : shape)
    known *= extent == -1 ? 1 : static_cast<double>(extent);
  if (const auto free = absl::c_find(shape, -1);
      free != shape.end() && known >= 1) {
    *free = static_cast<int64_t>(static_cast<double>(elements) / known);
    known *= static_cast<double>(*free);
  }
  if (known != static_cast<double>(elements) ||
      absl::c_any_of(shape, [](int64_t extent) { return extent < 0; }))
    return Invalid("reshape: an array of (",
                   absl::StrJoin(graph[x].shape, ", "),
                   ") cannot have the shape (", wanted, ")");
  if (graph[x].op == Op::kReshape) x = graph[x].operands.front();
  if (graph[x].shape == shape) return x;
  Node node = Like(graph, Op::kReshape, x);
  node.shape = std::move(shape);
  return Add(graph, std::move(node));
}

absl::StatusOr<int> BroadcastTo(Graph& graph, int x, const Shape& shape) {
  const Shape own = graph[x].shape;
  std::vector<int> axes;
  for (const int64_t extent : shape) {
    const int axis = std::ssize(axes) + std::ssize(own) - std::ssize(shape);
    axes.push_back(axis >= 0 && own[axis] == extent ? axis : -1);
  }
  return Arrange(graph, x, std::move(axes), shape);
}

absl::StatusOr<int> Frames(Graph& graph, int x, int axis, int64_t length,
                           int64_t hop) {
  MORPHO_ASSIGN_OR_RETURN(axis, AxisOf(Op::kFrames, axis, graph[x].rank()));
  Node node = Like(graph, Op::kFrames, x, axis);
  const int64_t extent = node.shape[axis];
  if (length < 1 || length > extent || hop < 1)
    return Invalid("frames: an axis of ", extent, " elements has no frames of ",
                   length, " at a hop of ", hop);
  node.shape[axis] = (extent - length) / hop + 1;
  node.shape.insert(node.shape.begin() + axis + 1, length);
  node.step = std::min(hop, extent);
  return Add(graph, std::move(node));
}

absl::StatusOr<int> OverlapAdd(Graph& graph, int x, int axis, int64_t hop) {
  MORPHO_ASSIGN_OR_RETURN(axis, AxisOf(Op::kOverlapAdd, axis, graph[x].rank()));
  if (axis == 0)
    return Invalid("overlap_add: no axis before axis 0 counts the frames");
  Node node = Like(graph, Op::kOverlapAdd, x, axis - 1);
  const int64_t frames = node.shape[axis - 1];
  if (hop < 1 || frames < 1 || hop > kMaxIndex / frames)
    return Invalid("overlap_add: ", frames,
                   " frames cannot be added at a hop of ", hop);
  node.shape[axis] += (frames - 1) * hop;
  node.shape.erase(node.shape.begin() + axis - 1);
  node.step = hop;
  return AddWidened(graph, std::move(node));
}

absl::StatusOr<int> Concatenate(Graph& graph, std::vector<int> parts,
                                int axis) {
  if (parts.empty() || parts.size() > kMaxArguments)
    return Invalid("concatenate: there are ", parts.size(),
                   " arrays, but must be from 1 to ", kMaxArguments);
  MORPHO_ASSIGN_OR_RETURN(
      axis, AxisOf(Op::kConcatenate, axis, graph[parts[0]].rank()));
  Node node = Like(graph, Op::kConcatenate, parts[0], axis);
  node.shape[axis] = 0;
  for (const int part : parts) {
    Shape shape = graph[part].shape;
    if (shape.size() == node.shape.size()) shape[axis] = node.shape[axis];
    if (shape != node.shape)
      return Invalid("concatenate: the shapes (",
                     absl::StrJoin(graph[parts[0]].shape, ", "), ") and (",
                     absl::StrJoin(graph[part].shape, ", "),
                     ") differ in more than axis ", axis);
    if (graph[part].type != node.type)
      return absl::UnimplementedError(absl::StrCat(
          "concatenate: the arrays are ", NameOf(node.type), " and ",
          NameOf(graph[part].type), "; cast one of them"));
    node.shape[axis] += graph[part].shape[axis];
    node.complex |= graph[part].complex;
  }
  std::erase_if(parts, [&](int part) { return graph[part].elements() == 0; });
  node.operands = std::move(parts);
  return Add(graph, std::move(node));
}

absl::StatusOr<int> Stack(Graph& graph, std::vector<int> parts, int axis) {
  for (int& part : parts) {
    std::vector<int> axes(graph[part].rank());
    absl::c_iota(axes, 0);
    MORPHO_ASSIGN_OR_RETURN(const int place, AxisOf(Op::kConcatenate, axis,
                                                    graph[part].rank() + 1));
    axes.insert(axes.begin() + place, -1);
    MORPHO_ASSIGN_OR_RETURN(part, Arrange(graph, part, std::move(axes)));
  }
  return Concatenate(graph, std::move(parts), axis);
}

absl::StatusOr<int> Banded(Graph& graph, int x, int axis, int64_t rows,
                           std::span<const double> matrix) {
  MORPHO_ASSIGN_OR_RETURN(axis, AxisOf(Op::kBanded, axis, graph[x].rank()));
  const int64_t columns = graph[x].shape[axis];
  if (rows < 1 || columns < 1 || std::ssize(matrix) % rows != 0 ||
      std::ssize(matrix) / rows != columns)
    return Invalid("banded: ", matrix.size(), " numbers are not ", rows,
                   " rows for the ", columns, " elements of axis ", axis);
  std::vector<int64_t> starts;
  std::vector<std::vector<double>> bands;
  for (int64_t row = 0; row < rows; ++row) {
    const std::span<const double> whole =
        matrix.subspan(row * columns, columns);
    std::span<const double> band = whole;
    while (!band.empty() && band.back() == 0)
      band = band.first(band.size() - 1);
    while (!band.empty() && band.front() == 0) band = band.subspan(1);
    starts.push_back(band.data() - whole.data());
    bands.emplace_back(band.begin(), band.end());
  }
  return Banded(graph, x, axis, std::move(starts), bands);
}

absl::StatusOr<int> Banded(Graph& graph, int x, int axis,
                           std::vector<int64_t> starts,
                           const std::vector<std::vector<double>>& bands) {
  Node node = Like(graph, Op::kBanded, x, axis);
  if (plan::IsIntegral(node.type))
    return absl::UnimplementedError(
        "banded: the array has integers; cast it to f32 or f64");
  const int64_t rows = std::ssize(bands);
  const int64_t columns = std::exchange(node.shape[axis], rows);
  int64_t width = 1;
  for (const std::vector<double>& band : bands)
    width = std::max(width, std::ssize(band));
  // A kernel reads the starts as real numbers.
  if (columns > kMaxTableNumbers || width * rows > kMaxTableNumbers)
    return Invalid(
        "banded: the columns, and the rows times the widest band, must be at "
        "most ",
        kMaxTableNumbers);
  node.table.resize(width * rows);
  for (int64_t row = 0; row < rows; ++row) {
    int64_t term = std::max<int64_t>(0, starts[row] + width - columns);
    starts[row] -= term;
    for (const double weight : bands[row])
      node.table[term++ * rows + row] = weight;
  }
  node.starts = std::move(starts);
  return Add(graph, std::move(node));
}

absl::StatusOr<int> AddWidened(Graph& graph, Node node) {
  const Type type = node.type;
  if (plan::Bytes(type) >= 4) return Add(graph, std::move(node));
  const bool complex = node.complex;
  node.type = Type::kInt32;
  MORPHO_ASSIGN_OR_RETURN(
      node.operands.front(),
      Cast(graph, node.operands.front(), node.type, complex));
  MORPHO_ASSIGN_OR_RETURN(const int sum, Add(graph, std::move(node)));
  return Cast(graph, sum, type, complex);
}

std::vector<Source> SourcesOf(const Graph& graph, const Node& node, int which,
                              std::vector<Source> sources) {
  const Node& operand = graph[node.operands[which]];
  if (IsElementwise(node.op) || (node.op == Op::kGather && which > 0)) {
    sources.erase(sources.begin(), sources.end() - operand.rank());
  } else if (HasOwnKernel(node.op)) {
    sources.resize(which == 0 ? BatchRankOf(node) : 0);
    sources.resize(operand.rank());
  } else if (node.op == Op::kTransform) {
    for (const TransformedAxis& each : node.transform.axes)
      sources[each.axis].exact = false;
  } else if (node.op == Op::kGather || node.op == Op::kScatter ||
             node.op == Op::kReduce) {
    for (const int axis : node.axes) sources[axis].exact = false;
  } else if (node.op == Op::kArrange) {
    std::vector<Source> arranged(operand.rank());
    for (int axis = 0; axis < node.rank(); ++axis) {
      if (node.axes[axis] >= 0) arranged[node.axes[axis]] = sources[axis];
    }
    sources = std::move(arranged);
  } else if (node.op == Op::kReshape) {
    std::vector<Source> regrouped(operand.rank());
    for (const auto& [from, to] : RegroupingsOf(operand.shape, node.shape)) {
      regrouped[from.front()] = sources[to.front()];
      regrouped[from.front()].exact &= from.size() == 1 && to.size() == 1;
    }
    sources = std::move(regrouped);
  } else {
    if (node.op == Op::kFrames) sources.erase(sources.begin() + node.axis);
    sources[node.axis].exact = false;
    if (node.op == Op::kOverlapAdd)
      sources.insert(sources.begin() + node.axis, Source());
  }
  for (int axis = 0; axis < operand.rank(); ++axis) {
    if (operand.shape[axis] == 1) sources[axis] = {};
  }
  return sources;
}

}  // namespace morpho::graph
