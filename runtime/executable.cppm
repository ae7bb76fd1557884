// A schedule made ready to run on one device: that of a plan, a convolution, a
// group or a graph.

module;

#include <array>
#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.executable;

export import morpho.graph.planning.schedule;
export import morpho.runtime.kernels.launches;
import morpho.base.forks;
import morpho.runtime.device;
import morpho.runtime.kernels.loading;
import morpho.runtime.work_memory;

export namespace morpho::runtime {

// A status has a payload of this name if there was no work memory to borrow.
inline constexpr std::string_view kNoWorkMemory = "morpho/no-work-memory";

// Those from `first` up to `end`, in the order of their first launches.
struct KernelRange {
  int first = 0;
  int end = std::numeric_limits<int>::max();
};

// Compiled kernels and their tables. Any number of threads may run one at once,
// each with a work buffer of its own.
class Executable {
 public:
  // `schedule` must have been made for the target of `device`. Nothing is
  // compiled until it is needed.
  Executable(Device& device, graph::Schedule schedule)
      : device_(device),
        schedule_(std::move(schedule)),
        work_(device, schedule_.work_bytes) {}

  // That of `plan` alone, and Prepare().
  static absl::StatusOr<std::unique_ptr<Executable>> Create(Device& device,
                                                            assign::Plan plan);

  Device& device() const { return device_; }
  const graph::Schedule& schedule() const { return schedule_; }
  int64_t work_bytes() const { return schedule_.work_bytes; }

  // That of its first pass, which must be planned.
  const assign::Plan& plan() const {
    return schedule_.passes.front().planned.value().plan;
  }

  // Loads the kernels and tables that most executions need, if it has not yet.
  absl::Status Prepare() const { return ModulesFor(Needs()).status(); }

  // Checks `arguments`, and loads what an execution with them needs.
  absl::Status PrepareFor(const Arguments& arguments) const {
    return ModulesFor(arguments).status();
  }

  // Checks `arguments`, then enqueues all launches, or those of a `range`
  // so that it can be timed. Without a work buffer, one is borrowed. If the
  // profile is logged, it waits for each launch.
  //
  // If an index may be out of range, it waits for the end, and returns
  // OutOfRange for one that was. So it cannot be captured, unless `arguments`
  // have a report.
  absl::Status Execute(const Arguments& arguments,
                       KernelRange range = {}) const;

  // A few words on the kernel of each pass. It must have been prepared.
  std::vector<std::string> Words() const;

 private:
  // One for each sweep. On first use they are loaded side by side.
  using Modules = std::span<const Loaded>;
  absl::StatusOr<Modules> ModulesFor(Needs needs) const;
  absl::StatusOr<Modules> ModulesFor(const Arguments& arguments) const;
  absl::StatusOr<Loaded> LoadSweep(const graph::Sweep& sweep,
                                   Needs needs) const;
  absl::Status EnqueueAndCheck(Modules modules, Arguments arguments,
                               KernelRange range) const;
  absl::Status EnqueueWithWork(Modules modules, const Arguments& arguments,
                               KernelRange range) const;
  absl::Status Enqueue(Modules modules, const Arguments& arguments,
                       KernelRange range) const;

  static constexpr int kVariants = 8;

  Device& device_;
  const graph::Schedule schedule_;
  mutable WorkMemory work_;
  mutable Mutex loading_;
  mutable std::array<std::vector<Loaded>, kVariants> variants_;
  mutable std::array<std::atomic<bool>, kVariants> loaded_ = {};
  // For Schedule::report, on the host. Executions that use it take turns.
  mutable Mutex reporting_;
  mutable Memory report_;
};

}  // namespace morpho::runtime
