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

// A constant with no axes, which is real unless it has an imaginary part.
int AddConstant(Graph& graph, std::complex<double> value);

// A constant array of `numbers`.
absl::StatusOr<int> AddTable(Graph& graph, Shape shape, bool complex,
                             std::vector<double> numbers);

// 0, 1, ..., `count` - 1.
absl::StatusOr<int> AddIndex(Graph& graph, int64_t count);

// Makes `node` the next output. A real one may be stored as complex.
absl::Status AddOutput(Graph& graph, int node, Layout layout);

}  // namespace morpho::graph
