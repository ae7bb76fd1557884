// An itinerary made ready to run on the devices of this process.

module;

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.bricks.field_executable;

import morpho.base.forks;
import morpho.plan;
import morpho.plan.bricks;
import morpho.runtime;
import morpho.runtime.bricks.local_executable;
import morpho.runtime.bricks.staging;
import morpho.runtime.bricks.transport;

export namespace morpho::runtime {

// What an execution gives to one device.
struct DeviceArguments {
  Stream stream = nullptr;
  std::byte* work = nullptr;
  int64_t work_bytes = 0;
};

struct FieldArguments {
  // Element zero of each brick.
  std::span<const void* const> inputs;
  std::span<void* const> outputs;
  bool backward = false;
  // By ordinal; a device need not be there.
  std::map<int, DeviceArguments> devices = {};
  // For a convolution.
  std::span<const void* const> spectra = {};
};

// It is thread-safe, but its executions take turns.
class FieldExecutable {
 public:
  using Opener = absl::FunctionRef<absl::StatusOr<Device*>(int ordinal)>;

  // `transport` may be null if there is one process.
  static absl::StatusOr<std::unique_ptr<FieldExecutable>> Create(
      plan::Itinerary itinerary, Opener open, Planner plan,
      std::shared_ptr<Transport> transport);

  const plan::Itinerary& itinerary() const { return itinerary_; }

  // 0 for a device that has no part.
  int64_t work_bytes(int ordinal) const;

  // Checks `arguments`, then enqueues the transform on the devices' streams. It
  // waits only for what its messages need. An error in any process calls off
  // the next exchange in all.
  absl::Status Execute(FieldArguments arguments);

 private:
  struct Part {
    Device* device = nullptr;
    // Where each store of the work buffer begins, then what its plans need,
    // then its end.
    std::array<int64_t, plan::kWorkStores + 2> starts = {};
    // For executions that bring none.
    std::unique_ptr<WorkMemory> own_work;
  };

  // What a task has beside it, if it needs it.
  struct TaskResources {
    std::shared_ptr<const Executable> executable;
    Handle done;
  };

  FieldExecutable(plan::Itinerary itinerary,
                  std::shared_ptr<Transport> transport)
      : itinerary_(std::move(itinerary)),
        tasks_(plan::TasksOf(itinerary_)),
        resources_(tasks_.size()),
        transport_(std::move(transport)),
        staging_(transport_.get()) {}

  // Tasks whose executables may serve others, by a hash of their shapes.
  using Models = std::multimap<size_t, int>;

  absl::Status Prepare(int task, Planner plan, Models& models);
  absl::Status PlanLocal(int task, Planner plan, Models& models);
  absl::Status CheckPointers(const FieldArguments& arguments) const;
  absl::Status Check(FieldArguments& arguments, std::vector<Memory>& borrowed);
  absl::Status ProvideWork(int ordinal, DeviceArguments& given,
                           std::vector<Memory>& borrowed);
  std::byte* AddressOf(const plan::Address& place,
                       const FieldArguments& arguments) const;
  Arguments ArgumentsOf(const plan::Local& local,
                        const FieldArguments& arguments) const;
  Stream StreamOf(plan::StreamKey key, const FieldArguments& arguments) const;
  absl::Status Enqueue(int task, const FieldArguments& arguments) const;
  // Returns when the tasks that `task` waits for are done.
  absl::Status AwaitOnHost(int task);
  absl::Status Send(int task, const FieldArguments& arguments);
  absl::Status Drain(const FieldArguments& arguments) const;
  std::vector<DeviceMessage> MessagesOf(
      const std::vector<plan::Message>& messages,
      const FieldArguments& arguments) const;

  const plan::Itinerary itinerary_;
  const std::vector<plan::Task> tasks_;
  std::vector<TaskResources> resources_;
  std::map<int, Part> parts_;
  std::map<plan::StreamKey, Handle> copy_streams_;
  std::shared_ptr<Transport> transport_;
  Staging staging_;
  // The most that one exchange sends and receives; nothing if none is among
  // processes.
  std::optional<int64_t> message_bytes_;
  Mutex mutex_;
};

}  // namespace morpho::runtime
