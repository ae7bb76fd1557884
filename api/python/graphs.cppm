// What tracing a function needs beyond the nodes of a graph, and the running of
// what it traces.

module;

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.api.python.graphs;

import morpho.api.python.arrays;
import morpho.api.python.operation;
import morpho.api.python.transforms;
import morpho.graph;
import morpho.runtime.device;
import morpho.runtime.graph_executable;

export namespace morpho::python {

// These return the number of a node.
absl::StatusOr<int> AddInput(graph::Graph& graph, const Array& array);
absl::StatusOr<int> AddTransform(graph::Graph& graph, int x,
                                 const Transform& transform);
// For the elementwise operation that NumPy calls `name`.
absl::StatusOr<int> Apply(graph::Graph& graph, std::string_view name,
                          std::vector<int> operands);

// The addresses of element zero of each array, and the scalars.
struct Addresses {
  std::vector<std::byte*> inputs;
  std::vector<std::byte*> outputs;
  std::vector<double> scalars;
};

// A graph with packed outputs, compiled. Any number of threads may run it.
class Fused : public std::enable_shared_from_this<Fused> {
 public:
  static absl::StatusOr<std::shared_ptr<Fused>> Create(graph::Graph graph,
                                                       const Place& place);

  // As graph::AdjointOf().
  absl::StatusOr<std::shared_ptr<Fused>> Adjoint(
      std::span<const std::optional<Array>> gradients,
      std::span<const int> wanted) const;

  // The outputs from which a gradient passes to `input`.
  std::vector<int> Dependents(int input) const;

  // Whether it was made of `graph`.
  bool IsOf(const graph::Graph& graph) const { return graph_ == graph; }

  const runtime::GraphExecutable& executable() const { return *executable_; }
  std::vector<Array> outputs() const;

  // As for an Operation.
  absl::Status Enqueue(const Addresses& addresses, void* work,
                       runtime::Stream stream) const;
  absl::Status RunOnHost(Addresses addresses) const;

 private:
  Array ArrayOf(const graph::Argument& argument) const;

  graph::Graph graph_;
  Place place_;
  std::shared_ptr<const runtime::GraphExecutable> executable_;
};

}  // namespace morpho::python
