// A graph's schedule made ready to run on one device.

module;

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.graph_executable;

export import morpho.graph.schedule;
import morpho.base.forks;
import morpho.runtime.device;
import morpho.runtime.executable;
import morpho.runtime.graph_kernels;
import morpho.runtime.launches;
import morpho.runtime.table_memory;
import morpho.runtime.work_memory;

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
      Device& device, const graph::Graph& graph);

  Device& device() const { return device_; }
  const graph::Schedule& schedule() const { return schedule_; }

  // Checks `arguments`, and loads the fused kernels that they need.
  absl::Status PrepareFor(const GraphArguments& arguments) const {
    return KernelsFor(arguments).status();
  }

  // Checks what it is `given`, then enqueues every pass. Without a work buffer,
  // one is borrowed.
  absl::Status Execute(const GraphArguments& given) const;

  // For people to read.
  std::string Describe() const;

 private:
  struct Kernel {
    std::vector<ChosenKernel::Pass> passes = {};
    int threads = 1;
    std::shared_ptr<const Module> module = {};
    TableMemory tables = {};
    // For each table of each pass, the buffer that it is; -1 for a constant
    // one.
    std::vector<std::vector<int>> buffers = {};
  };

  GraphExecutable(Device& device, graph::Schedule schedule);

  absl::StatusOr<Kernel> Load(const graph::Sweep& sweep, bool aligned) const;
  // One for each sweep. They are loaded on first use.
  absl::StatusOr<std::span<const Kernel>> KernelsFor(bool aligned) const;
  absl::StatusOr<std::span<const Kernel>> KernelsFor(
      const GraphArguments& given) const;
  absl::Status Check(const GraphArguments& arguments) const;
  Region RegionOf(int buffer, const GraphArguments& arguments) const;
  Arguments ArgumentsOf(const graph::Pass& plain,
                        const GraphArguments& arguments) const;
  absl::Status Enqueue(const graph::Sweep& sweep, const Kernel& kernel,
                       const GraphArguments& arguments) const;

  Device& device_;
  const graph::Schedule schedule_;
  // For each sweep; null unless its pass is plain.
  std::vector<std::unique_ptr<Executable>> plans_;
  mutable WorkMemory work_;
  int work_alignment_ = 1;
  mutable Mutex loading_;
  mutable std::array<std::vector<Kernel>, 2> variants_;
};

}  // namespace morpho::runtime
