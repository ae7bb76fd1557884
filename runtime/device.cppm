// What the executor needs of a GPU, or of the simulator.

module;

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.device;

import morpho.codegen;
import morpho.plan;

export namespace morpho::runtime {

// A hipStream_t or a CUstream; null is the default stream.
using Stream = void*;

// A kernel's pointer parameter, and the bytes [`begin`, `end`) around it that
// the kernel may touch. Only the simulator enforces them.
struct Region {
  std::byte* pointer = nullptr;
  int64_t begin = 0;
  int64_t end = 0;

  // The same bytes, around a pointer that is `bytes` further on.
  Region Advanced(int64_t bytes) const {
    if (pointer == nullptr) return {};
    return {pointer + bytes, begin - bytes, end - bytes};
  }
};

// What the callback of one side is given at an execution.
struct Hook {
  // Null unless the callback is a pointer.
  void* function = nullptr;
  void* user = nullptr;
  // The side's element zero, from which offsets count.
  const void* origin = nullptr;
};

// What one pass is given in a launch.
struct PassArguments {
  // Which pass it is, and the first slice that it takes.
  int pass = 0;
  int64_t slice = 0;
  // By codegen::Space.
  std::array<Region, codegen::kLds> arrays;
  Region counters;
  std::span<const Region> tables;
  std::span<const int64_t> numbers;
  // By codegen::Argument: first the integers, then the reals.
  std::array<int64_t, codegen::kInputSign> integers = {};
  std::array<double, codegen::kArgumentCount - codegen::kInputSign> reals = {};
  // Of the input and the output, where the pass has a callback.
  plan::PerSide<std::optional<Hook>> hooks = {};

  // `space` is not LDS.
  const Region& RegionOf(int space) const {
    return space < codegen::kLds         ? arrays[space]
           : space == codegen::kCounters ? counters
                                         : tables[space - codegen::kFirstTable];
  }
};

// One launch of one kernel of a module.
struct Launch {
  int kernel = 0;
  int64_t groups = 1;
  // The first also has what a dispatcher is given, but for its `numbers`.
  std::span<const PassArguments> passes;
  std::span<const int64_t> numbers = {};
};

// Kernels that are ready to run.
class Module {
 public:
  virtual ~Module() = default;

  // Enqueues `launch`, after clearing a relay's counters. Any number of threads
  // may call this at once.
  virtual absl::Status Enqueue(const Launch& launch, Stream stream) const = 0;
};

// Memory of a device, which is freed with its owner.
using Memory = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

// A stream or an event of a device, which is destroyed with its owner.
using Handle = std::unique_ptr<void, std::function<void(void*)>>;

// A graph that is being captured.
struct Capture {
  uint64_t id = 0;
  void* graph = nullptr;
};

// What holds the life of a captured graph, each with those before it.
enum class LifeHolders {
  // The graph itself.
  kGraph,
  // The instances that were made from it.
  kInstances,
  // Those that were updated from it, and so all that can replay its work.
  kUpdatedInstances,
};

// Enqueues the work of a graph on a stream.
using Replay = std::function<absl::Status(Stream)>;

// A device lives as long as the process, but after a reset it only returns
// errors, and opening it gives another. Its methods are thread-safe, and leave
// the caller's current device as it was.
class Device {
 public:
  virtual ~Device() = default;

  // "hip", "cuda" or "sim".
  virtual std::string kind() const = 0;
  bool is_simulated() const { return kind() == "sim"; }
  // The product's name.
  virtual std::string model() const = 0;
  // All of its memory, in use or not.
  virtual int64_t memory_bytes() const = 0;
  // The versions of its driver and its compiler, for people to read.
  virtual std::string Versions() const = 0;
  virtual const plan::Target& target() const = 0;
  // Its number among the devices of its kind, and how many those are.
  virtual int ordinal() const = 0;
  virtual int sibling_count() const = 0;

  // Freeing memory waits for the work that is enqueued.
  virtual absl::StatusOr<Memory> Allocate(int64_t bytes) = 0;

  // Whether `pointer` is into the memory of this device or of a sibling.
  virtual bool IsDeviceMemory(const void* pointer) const = 0;

  // These two return when the copy is done, and wait for no stream's work.
  virtual absl::Status Upload(void* to, const void* from, int64_t bytes) = 0;
  virtual absl::Status Download(void* to, const void* from, int64_t bytes) = 0;
  // Enqueues a copy within the device, or from it to a sibling.
  virtual absl::Status Copy(void* to, const void* from, int64_t bytes,
                            Stream stream) = 0;
  virtual absl::Status Synchronize(Stream stream) = 0;

  // A stream that does not wait for the default one.
  virtual absl::StatusOr<Handle> CreateStream() = 0;
  // An event is recorded on a stream of its own device. Work that is enqueued
  // after Await(), on a stream of any device, follows what preceded the record.
  virtual absl::StatusOr<Handle> CreateEvent() = 0;
  virtual absl::Status Record(void* event, Stream stream) = 0;
  virtual absl::Status Await(void* event, Stream stream) = 0;
  // Whether what preceded the record is done.
  virtual absl::StatusOr<bool> IsDone(void* event) = 0;

  // What `stream` is adding its work to, if it is being captured.
  virtual absl::StatusOr<std::optional<Capture>> CaptureOf(Stream stream) = 0;
  // A pointer that expires when the last holder of `capture` is destroyed.
  virtual absl::StatusOr<std::weak_ptr<void>> LifeOf(
      const Capture& capture) = 0;
  virtual LifeHolders life_holders() const = 0;
  // Captures what `enqueue` puts on `stream`, which is not the default one.
  virtual absl::StatusOr<Replay> CaptureGraph(
      Stream stream, absl::FunctionRef<absl::Status()> enqueue) = 0;

  // Lets copies to the sibling `peer` go directly, where the hardware can.
  // Otherwise the driver stages them through the host.
  virtual void EnablePeerAccess(Device& peer) = 0;

  // Host memory that the device copies to and from at full speed.
  virtual absl::StatusOr<Memory> AllocatePinned(int64_t bytes) = 0;

  // Compiles `entries` together; entry i becomes kernel i. Equal entries may
  // get one module.
  virtual absl::StatusOr<std::shared_ptr<const Module>> Load(
      std::vector<codegen::Entry> entries) = 0;

  // The seconds that the device takes for what `enqueue` puts on `stream`.
  virtual absl::StatusOr<double> Time(
      Stream stream, absl::FunctionRef<absl::Status()> enqueue) = 0;
};

}  // namespace morpho::runtime
