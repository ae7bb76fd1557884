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
import morpho.runtime.launches;
import morpho.runtime.loading;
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

  // Checks `arguments`, and loads the kernels that they need.
  absl::Status PrepareFor(const GraphArguments& arguments) const {
    return KernelsFor(arguments).status();
  }

  // Checks what it is `given`, then enqueues every pass. Without a work buffer,
  // one is borrowed.
  absl::Status Execute(const GraphArguments& given) const;

  // For people to read.
  std::string Describe() const;

 private:
  struct Stage {
    Loaded loaded = {};
    Factors factors = {};
    std::vector<std::string> words = {};
  };

  GraphExecutable(Device& device, graph::Schedule schedule);

  absl::StatusOr<Stage> Load(const graph::Sweep& sweep, bool aligned) const;
  // One for each sweep. They are loaded on first use.
  absl::StatusOr<std::span<const Stage>> KernelsFor(bool aligned) const;
  absl::StatusOr<std::span<const Stage>> KernelsFor(
      const GraphArguments& given) const;
  absl::Status Check(const GraphArguments& arguments) const;
  // Of an input or an output.
  Region RegionOf(int buffer, const GraphArguments& arguments) const;

  Device& device_;
  const graph::Schedule schedule_;
  mutable WorkMemory work_;
  int work_alignment_ = 1;
  mutable Mutex loading_;
  mutable std::array<std::vector<Stage>, 2> variants_;
};

}  // namespace morpho::runtime
