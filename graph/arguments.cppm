// What enters a graph, and what leaves it. Each function checks its arguments,
// and returns the number of a node.

module;

#include <complex>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.graph.arguments;

export import morpho.graph;

export namespace morpho::graph {

// An error unless an array can have `shape`.
absl::Status CheckShape(const Shape& shape);

// Adds `node`, whose operands suit it. An error names its operation.
absl::StatusOr<int> Add(Graph& graph, Node node);

// The next input, and the next scalar.
absl::StatusOr<int> AddInput(Graph& graph, Shape shape, Layout layout);
absl::StatusOr<int> AddScalar(Graph& graph);

// A constant with no axes, of a type of real numbers or of integers.
int AddConstant(Graph& graph, std::complex<double> value, Type type,
                bool complex = false);
int AddInteger(Graph& graph, int64_t value, Type type);

// A constant array of `numbers`, whose `type` is one of real numbers.
absl::StatusOr<int> AddTable(Graph& graph, Shape shape, Type type, bool complex,
                             std::vector<double> numbers);

// 0, 1, ..., `count` - 1.
absl::StatusOr<int> AddIndex(Graph& graph, int64_t count, Type type);

// Makes `node` the next output. A real one may be stored as complex, and in
// any way: as integers it is rounded, and saturates. Integers are stored as
// their own type.
absl::Status AddOutput(Graph& graph, int node, Layout layout);

}  // namespace morpho::graph
