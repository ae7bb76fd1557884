module;

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "base/status_macros.h"

module morpho.runtime.sim.sim_device;

import morpho.base.forks;
import morpho.codegen;
import morpho.runtime.sim.dispatch;
import morpho.runtime.sim.lazy_stream;
import morpho.runtime.sim.owners;
import morpho.runtime.target_limits;

namespace morpho::runtime {
namespace {

// More than any one machine has.
constexpr int kMaxDevices = 64;

Owners& TheOwners() {
  static absl::NoDestructor<Owners> owners;
  return *owners;
}

absl::StatusOr<int> DeviceCount() {
  const char* text = std::getenv("MORPHO_SIM_DEVICES");
  int count = 1;
  if (text == nullptr || *text == '\0' ||
      (absl::SimpleAtoi(text, &count) && count >= 1 && count <= kMaxDevices))
    return count;
  return Invalid("MORPHO_SIM_DEVICES is '", text, "', but takes 1 to ",
                 kMaxDevices);
}

absl::Status NoGraphs() {
  return absl::UnimplementedError("the simulator has no graphs");
}

class SimModule final : public Module {
 public:
  SimModule(std::vector<codegen::Entry> entries, const Device& device,
            const Observer& observer)
      : entries_(std::move(entries)), device_(device), observer_(observer) {}

  absl::Status Enqueue(const Launch& launch, Stream) const override {
    for (const PassArguments& pass : launch.passes) {
      for (const Region& array : pass.arrays) {
        const int owner =
            TheOwners().Of(array.pointer).value_or(device_.ordinal());
        if (owner != device_.ordinal()) {
          return Invalid("sim: a kernel on device ", device_.ordinal(),
                         " is given memory of device ", owner);
        }
      }
    }
    return Dispatch(entries_[launch.kernel], launch, device_.target(),
                    observer_);
  }

 private:
  std::vector<codegen::Entry> entries_;
  const Device& device_;
  const Observer& observer_;
};

// Kernels run at once, on any stream. So does all other work, except on the
// streams that the device itself has made.
class SimDevice final : public Device {
 public:
  SimDevice(plan::Target target, Observer observer, int ordinal)
      : target_(std::move(target)),
        observer_(std::move(observer)),
        ordinal_(ordinal) {}

  std::string kind() const override { return "sim"; }
  std::string model() const override { return "checking simulator on the CPU"; }
  int64_t memory_bytes() const override {
    return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  }
  std::string Versions() const override { return "no driver or compiler"; }
  const plan::Target& target() const override { return target_; }
  int ordinal() const override { return ordinal_; }
  int sibling_count() const override { return DeviceCount().value_or(1); }

  absl::StatusOr<Memory> Allocate(int64_t bytes) override {
    constexpr int kAlignment = 256;
    const int64_t rounded = plan::RoundUp(bytes + 1, kAlignment);
    const bool fits = rounded / getpagesize() < sysconf(_SC_PHYS_PAGES);
    void* pointer = fits ? std::aligned_alloc(kAlignment, rounded) : nullptr;
    if (pointer == nullptr) {
      return absl::ResourceExhaustedError(
          absl::StrCat("sim: out of memory for ", bytes, " bytes"));
    }
    std::fill_n(static_cast<uint32_t*>(pointer), rounded / sizeof(uint32_t),
                kUninitialised);
    TheOwners().Add(static_cast<std::byte*>(pointer), rounded, ordinal_);
    return Memory(static_cast<std::byte*>(pointer), [](std::byte* memory) {
      TheOwners().Remove(memory);
      std::free(memory);
    });
  }

  absl::StatusOr<Memory> AllocatePinned(int64_t bytes) override {
    return Allocate(bytes);
  }

  bool IsDeviceMemory(const void* pointer) const override {
    return TheOwners().Of(static_cast<const std::byte*>(pointer)).has_value();
  }

  absl::Status Upload(void* to, const void* from, int64_t bytes) override {
    return Copy(to, from, bytes, nullptr);
  }

  absl::Status Download(void* to, const void* from, int64_t bytes) override {
    return Copy(to, from, bytes, nullptr);
  }

  absl::Status Copy(void* to, const void* from, int64_t bytes,
                    Stream stream) override {
    return Enqueue(stream, [=] { std::memcpy(to, from, bytes); });
  }

  absl::Status Synchronize(Stream stream) override {
    if (const std::shared_ptr<LazyStream> lazy = Find(stream)) lazy->Mark()();
    return absl::OkStatus();
  }

  absl::StatusOr<Handle> CreateStream() override {
    const auto lazy = std::make_shared<LazyStream>();
    const std::scoped_lock lock(mutex_);
    streams_[lazy.get()] = lazy;
    return Handle(lazy.get(), [this](Stream stream) {
      Synchronize(stream).IgnoreError();
      const std::scoped_lock erasing(mutex_);
      streams_.erase(stream);
    });
  }

  absl::StatusOr<Handle> CreateEvent() override {
    return Handle(new Event,
                  [](void* event) { delete static_cast<Event*>(event); });
  }

  absl::Status Record(void* event, Stream stream) override {
    const std::shared_ptr<LazyStream> lazy = Find(stream);
    *static_cast<Event*>(event) = lazy != nullptr ? lazy->Mark() : nullptr;
    return absl::OkStatus();
  }

  absl::Status Await(void* event, Stream stream) override {
    return Enqueue(stream, *static_cast<Event*>(event));
  }

  absl::StatusOr<bool> IsDone(void* event) override {
    MORPHO_RETURN_IF_ERROR(Await(event, nullptr));
    return true;
  }

  absl::StatusOr<std::optional<Capture>> CaptureOf(Stream) override {
    return std::nullopt;
  }
  LifeHolders life_holders() const override {
    return LifeHolders::kUpdatedInstances;
  }

  absl::StatusOr<std::weak_ptr<void>> LifeOf(const Capture&) override {
    return NoGraphs();
  }
  absl::StatusOr<Replay> CaptureGraph(
      Stream, absl::FunctionRef<absl::Status()>) override {
    return NoGraphs();
  }

  void EnablePeerAccess(Device&) override {}

  absl::StatusOr<std::shared_ptr<const Module>> Load(
      std::vector<codegen::Entry> entries) override {
    if (entries.front().passes.front().callback_sources !=
        plan::CallbackSources()) {
      return absl::UnimplementedError(
          "the simulator has no compiler for a callback in source form; give "
          "it a host function instead");
    }
    return std::make_unique<SimModule>(std::move(entries), *this, observer_);
  }

  absl::StatusOr<double> Time(
      Stream, absl::FunctionRef<absl::Status()> enqueue) override {
    const absl::Time start = absl::Now();
    MORPHO_RETURN_IF_ERROR(enqueue());
    return absl::ToDoubleSeconds(absl::Now() - start);
  }

 private:
  // Does the work that it stands for.
  using Event = std::function<void()>;

  std::shared_ptr<LazyStream> Find(Stream stream) {
    const std::scoped_lock lock(mutex_);
    const auto found = streams_.find(stream);
    return found != streams_.end() ? found->second : nullptr;
  }

  absl::Status Enqueue(Stream stream, std::function<void()> work) {
    if (const std::shared_ptr<LazyStream> lazy = Find(stream)) {
      lazy->Enqueue(std::move(work));
    } else if (work) {
      work();
    }
    return absl::OkStatus();
  }

  plan::Target target_;
  Observer observer_;
  int ordinal_;
  Mutex mutex_;
  std::map<Stream, std::shared_ptr<LazyStream>> streams_;
};

}  // namespace

std::unique_ptr<Device> MakeSimulator(plan::Target target, Observer observer) {
  return std::make_unique<SimDevice>(std::move(target), std::move(observer), 0);
}

absl::StatusOr<Device*> Simulator(std::string_view name, int ordinal) {
  struct Registry {
    Mutex mutex;
    std::map<std::pair<std::string, int>, std::unique_ptr<Device>> devices;
  };
  static absl::NoDestructor<Registry> registry;

  MORPHO_ASSIGN_OR_RETURN(const plan::Target target, NamedTarget(name));
  MORPHO_ASSIGN_OR_RETURN(const int count, DeviceCount());
  if (ordinal < 0 || ordinal >= count)
    return Invalid("there is no device ", ordinal, " among the ", count,
                   " of MORPHO_SIM_DEVICES");
  const std::scoped_lock lock(registry->mutex);
  std::unique_ptr<Device>& device = registry->devices[{target.name, ordinal}];
  if (device == nullptr)
    device = std::make_unique<SimDevice>(target, nullptr, ordinal);
  return device.get();
}

}  // namespace morpho::runtime
