// A graph's schedule made ready to run on one device.

module;

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.graph_executable;

export import morpho.graph.planning.schedule;
import morpho.runtime.device;
import morpho.runtime.executor;

export namespace morpho::runtime {

// What may change from one execution of a graph to the next.
struct GraphArguments {
  // Element zero of each.
  std::span<const void* const> inputs = {};
  std::span<void* const> outputs = {};
  std::span<const double> scalars = {};
  Stream stream = nullptr;
  void* work = nullptr;
  int64_t work_bytes = 0;
};

// Any number of threads may run one at once, each with a work buffer of its
// own.
class GraphExecutable {
 public:
  // Plans `graph`, and compiles what most executions need.
  static absl::StatusOr<std::unique_ptr<GraphExecutable>> Create(
      Device& device, const graph::Graph& graph,
      const graph::Limits& limits = {});

  Device& device() const { return executor_.device(); }
  const graph::Schedule& schedule() const { return schedule_; }

  // Checks `arguments`, and loads the kernels that they need.
  absl::Status PrepareFor(const GraphArguments& arguments) const {
    return ModulesFor(arguments).status();
  }

  // Checks what it is `given`, then enqueues every pass. Without a work buffer,
  // one is borrowed.
  absl::Status Execute(const GraphArguments& given) const;

  // For people to read.
  std::string Describe() const;
  // The same, and the IR and the source of each kernel.
  absl::StatusOr<std::string> Explain() const;

 private:
  GraphExecutable(Device& device, graph::Schedule schedule);

  // One for each sweep.
  absl::StatusOr<std::span<const Loaded>> ModulesFor(bool aligned) const;
  absl::StatusOr<std::span<const Loaded>> ModulesFor(
      const GraphArguments& given) const;
  absl::Status Check(const GraphArguments& arguments) const;
  // Of an input or an output.
  Region RegionOf(int buffer, const GraphArguments& arguments) const;

  const graph::Schedule schedule_;
  const Executor executor_;
  int work_alignment_ = 1;
};

}  // namespace morpho::runtime
