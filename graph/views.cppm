// The nodes that move elements, or add them up. Axes are negative from the end.
// An error names the operation; an axis that is out of range is OutOfRange.

module;

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.graph.views;

export import morpho.graph;

export namespace morpho::graph {

// `axis` of an array of `rank` as an index from 0.
absl::StatusOr<int> AxisOf(Op op, int axis, int rank);

// The `count` elements x[first + step * i] along `axis`.
absl::StatusOr<int> Slice(Graph& graph, int x, int axis, int64_t first,
                          int64_t step, int64_t count,
                          Boundary boundary = Boundary::kNone);

// As Op::kArrange. The new axes have the extents that `shape` has there, or one
// element if it is empty.
absl::StatusOr<int> Arrange(Graph& graph, int x, std::vector<int> axes,
                            const Shape& shape = {});

// As NumPy's, where one extent may be -1.
absl::StatusOr<int> Reshape(Graph& graph, int x, Shape shape);

// `x`, repeated as NumPy would to have `shape`.
absl::StatusOr<int> BroadcastTo(Graph& graph, int x, const Shape& shape);

// Replaces `axis` with two: the whole frames that start `hop` apart, and their
// `length` elements.
absl::StatusOr<int> Frames(Graph& graph, int x, int axis, int64_t length,
                           int64_t hop);

// Replaces `axis` and the one before it with the sum of such frames.
absl::StatusOr<int> OverlapAdd(Graph& graph, int x, int axis, int64_t hop);

// Along `axis`, and along a new one there.
absl::StatusOr<int> Concatenate(Graph& graph, std::vector<int> parts, int axis);
absl::StatusOr<int> Stack(Graph& graph, std::vector<int> parts, int axis);

// The product along `axis` with `matrix`, which has `rows` rows, each as long
// as that axis. It costs as much as the widest run between a row's zeros.
absl::StatusOr<int> Banded(Graph& graph, int x, int axis, int64_t rows,
                           std::span<const double> matrix);

// The same for rows that hold `bands`, from the columns `starts` on.
absl::StatusOr<int> Banded(Graph& graph, int x, int axis,
                           std::vector<int64_t> starts,
                           const std::vector<std::vector<double>>& bands);

// Adds `node`, which combines the elements of its operand. Short integers are
// combined in 32 bits.
absl::StatusOr<int> AddWidened(Graph& graph, Node node);

// What moves an axis of an array that is read.
struct Source {
  // An axis of the reader; -1 if none does.
  int axis = -1;
  // Whether the two have the same extent, and always the same index.
  bool exact = false;

  auto operator<=>(const Source&) const = default;
};

// Those of operand `which` of `node`, whose own are `sources`.
std::vector<Source> SourcesOf(const Graph& graph, const Node& node, int which,
                              std::vector<Source> sources);

}  // namespace morpho::graph
