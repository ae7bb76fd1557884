// An itinerary made ready to run on the devices of this process.

module;

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.bricks.field_executable;

import morpho.plan;
import morpho.plan.bricks;
import morpho.runtime;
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
};

// It is thread-safe, but its executions take turns.
class FieldExecutable {
 public:
  using Opener = absl::FunctionRef<absl::StatusOr<Device*>(int ordinal)>;
  using Planner =
      absl::FunctionRef<absl::StatusOr<std::shared_ptr<const Executable>>(
          Device&, const plan::Problem&)>;

  // `transport` may be null if there is one process.
  static absl::StatusOr<std::unique_ptr<FieldExecutable>> Create(
      plan::Itinerary itinerary, Opener open, Planner plan,
      std::shared_ptr<Transport> transport);

  const plan::Itinerary& itinerary() const { return itinerary_; }

  // 0 for a device that has no part.
  int64_t work_bytes(int ordinal) const;

  // Checks `arguments`, then enqueues the transform on the devices' streams. It
  // waits for them only before a batch of messages, which an error in any
  // process calls off in all.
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

  absl::Status Prepare(int task, Planner plan);
  absl::Status Check(FieldArguments& arguments, std::vector<Memory>& borrowed);
  absl::Status ProvideWork(int ordinal, DeviceArguments& given,
                           std::vector<Memory>& borrowed);
  std::byte* AddressOf(const plan::Address& place,
                       const FieldArguments& arguments) const;
  Arguments ArgumentsOf(const plan::Local& local,
                        const FieldArguments& arguments) const;
  Stream StreamOf(plan::StreamKey key, const FieldArguments& arguments) const;
  absl::Status Enqueue(int task, const FieldArguments& arguments) const;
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
  std::mutex mutex_;
};

}  // namespace morpho::runtime
