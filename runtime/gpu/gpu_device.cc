module;

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/base/no_destructor.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "runtime/gpu/symbols.h"

module morpho.runtime.gpu.gpu_device;

import morpho.base.forks;
import morpho.codegen;
import morpho.plan;
import morpho.runtime.cache.profiles;
import morpho.runtime.cache.shared_cache;
import morpho.runtime.gpu.caller;
import morpho.runtime.gpu.compiler;
import morpho.runtime.gpu.gpu_module;
import morpho.runtime.gpu.gpu_target;
import morpho.runtime.gpu.graphs;
import morpho.runtime.log;

namespace morpho::runtime {
namespace {

class GpuDevice final : public Device {
 public:
  GpuDevice(const Driver& driver, Context context)
      : driver_(driver), caller_(driver, context) {}

  absl::Status Open(int ordinal) {
    MORPHO_ASSIGN_OR_RETURN(target_, TargetOf(driver_, ordinal));
    char name[256] = {};
    MORPHO_RETURN_IF_ERROR(driver_.Check(
        driver_.get_name(name, sizeof(name) - 1, ordinal), "name the device"));
    model_ = name;
    target_ = WithProfile(model_, target_);
    MORPHO_RETURN_IF_ERROR(driver_.Check(
        driver_.get_memory(&memory_bytes_, ordinal), "ask for its memory"));
    driver_.get_version(&version_);
    MORPHO_ASSIGN_OR_RETURN(copy_stream_, CreateStream());
    return caller_.Watch();
  }

  bool WasReset() const { return caller_.WasReset(); }

  std::string kind() const override {
    return driver_.vendor == Vendor::kAmd ? "hip" : "cuda";
  }
  std::string model() const override { return model_; }
  int64_t memory_bytes() const override {
    return static_cast<int64_t>(memory_bytes_);
  }
  std::string Versions() const override {
    const absl::StatusOr<std::string> compiler = CompilerName(target_.name);
    return absl::StrCat(
        kind(), " ", version_, "; ",
        compiler.ok() ? *compiler : compiler.status().message());
  }
  const plan::Target& target() const override { return target_; }
  int ordinal() const override { return caller_.context().device; }
  int sibling_count() const override { return driver_.device_count; }

  absl::StatusOr<Memory> Allocate(int64_t bytes) override {
    void* pointer = nullptr;
    MORPHO_RETURN_IF_ERROR(
        caller_.Run(absl::StrCat("allocate ", bytes, " bytes"),
                    [&] { return driver_.allocate(&pointer, bytes); }));
    return Memory(static_cast<std::byte*>(pointer), [this](std::byte* memory) {
      caller_.Release([&] { return driver_.free(memory); });
    });
  }

  // Asked the type of memory that it does not know, ROCm 6.0 or 6.1 crashes.
  // Asked its number, every driver gives an error.
  bool IsDeviceMemory(const void* pointer) const override {
    const auto describe = [&](void* value, int attribute) {
      return caller_
          .Run("describe a pointer",
               [&] {
                 return driver_.describe_pointer(value, attribute,
                                                 const_cast<void*>(pointer));
               })
          .ok();
    };
    uint64_t number = 0;
    int type = 0;
    return describe(&number, driver_.constants.buffer_id) &&
           describe(&type, driver_.constants.memory_type) &&
           type == kDeviceMemoryType;
  }

  absl::Status Upload(void* to, const void* from, int64_t bytes) override {
    return Transfer(driver_.upload, to, from, bytes);
  }

  absl::Status Download(void* to, const void* from, int64_t bytes) override {
    return Transfer(driver_.download, to, from, bytes);
  }

  absl::Status Copy(void* to, const void* from, int64_t bytes,
                    Stream stream) override {
    return caller_.Enqueue(
        "copy", [&] { return driver_.copy(to, from, bytes, stream); });
  }

  absl::Status Synchronize(Stream stream) override {
    return caller_.Run("finish a stream's work",
                       [&] { return driver_.synchronize_stream(stream); });
  }

  absl::StatusOr<Handle> CreateStream() override {
    Stream stream = nullptr;
    MORPHO_RETURN_IF_ERROR(caller_.Run("create a stream", [&] {
      return driver_.create_stream(&stream, driver_.constants.non_blocking);
    }));
    return Handle(stream, [this](Stream owned) {
      caller_.Release([&] { return driver_.destroy_stream(owned); });
    });
  }

  absl::StatusOr<Handle> CreateEvent() override {
    return CreateEvent(driver_.constants.untimed);
  }

  absl::Status Record(void* event, Stream stream) override {
    return caller_.Enqueue("record an event",
                           [&] { return driver_.record_event(event, stream); });
  }

  absl::Status Await(void* event, Stream stream) override {
    return caller_.Enqueue("wait for an event", [&] {
      return driver_.await_event(stream, event, 0);
    });
  }

  absl::StatusOr<bool> IsDone(void* event) override {
    int result = 0;
    MORPHO_RETURN_IF_ERROR(caller_.Run("query an event", [&] {
      result = driver_.query_event(event);
      return result == driver_.constants.not_ready ? 0 : result;
    }));
    return result == 0;
  }

  absl::StatusOr<std::optional<Capture>> CaptureOf(Stream stream) override {
    return runtime::CaptureOf(caller_, stream);
  }

  absl::StatusOr<std::weak_ptr<void>> LifeOf(const Capture& capture) override {
    return runtime::LifeOf(caller_, capture);
  }

  LifeHolders life_holders() const override {
    if (driver_.vendor == Vendor::kNvidia)
      return LifeHolders::kUpdatedInstances;
    return version_ >= kHipWithHoldingInstances ? LifeHolders::kInstances
                                                : LifeHolders::kGraph;
  }

  absl::StatusOr<Replay> CaptureGraph(
      Stream stream, absl::FunctionRef<absl::Status()> enqueue) override {
    return runtime::CaptureGraph(caller_, stream, enqueue);
  }

  void EnablePeerAccess(Device& peer) override {
    caller_
        .Run("reach a peer",
             [&] {
               int can = 0;
               const int result = peer.ordinal() == ordinal()
                                      ? 0
                                      : driver_.can_access_peer(&can, ordinal(),
                                                                peer.ordinal());
               if (can != 0)
                 driver_.EnablePeer(
                     static_cast<GpuDevice&>(peer).caller_.context());
               return result;
             })
        .IgnoreError();
  }

  absl::StatusOr<Memory> AllocatePinned(int64_t bytes) override {
    void* pointer = nullptr;
    MORPHO_RETURN_IF_ERROR(
        caller_.Run(absl::StrCat("pin ", bytes, " bytes"), [&] {
          return driver_.allocate_pinned(&pointer, bytes,
                                         driver_.constants.portable);
        }));
    return Memory(static_cast<std::byte*>(pointer), [this](std::byte* memory) {
      caller_.Release([&] { return driver_.free_pinned(memory); });
    });
  }

  absl::StatusOr<std::shared_ptr<const Module>> Load(
      std::vector<codegen::Entry> entries) override {
    if (target_.callee_registers == 0 &&
        HasCallback(entries, plan::Callback::kPointer)) {
      return absl::UnimplementedError(absl::StrCat(
          driver_.vendor == Vendor::kNvidia
              ? "under CUDA the address of a function means nothing outside "
                "its own module"
              : absl::StrCat("on ", target_.name,
                             " no kernel can leave a function pointer the "
                             "registers that it may use"),
          "; give the callback as source"));
    }
    const std::vector<std::string> sources = codegen::PrintEach(entries);
    // A kernel's LDS is given at each launch, so the source does not have it.
    std::string key = absl::StrJoin(sources, "");
    for (const codegen::Entry& entry : entries)
      absl::StrAppend(&key, " ", entry.lds_bytes());
    return modules_.Get(key, [&] { return CompileAndLoad(sources, entries); });
  }

  absl::StatusOr<double> Time(
      Stream stream, absl::FunctionRef<absl::Status()> enqueue) override {
    MORPHO_ASSIGN_OR_RETURN(const Handle start, CreateEvent(/*flags=*/0));
    MORPHO_ASSIGN_OR_RETURN(const Handle stop, CreateEvent(/*flags=*/0));
    MORPHO_RETURN_IF_ERROR(Record(start.get(), stream));
    MORPHO_RETURN_IF_ERROR(enqueue());
    MORPHO_RETURN_IF_ERROR(Record(stop.get(), stream));
    float milliseconds = 0;
    MORPHO_RETURN_IF_ERROR(caller_.Run("time the device", [&] {
      const int result = driver_.synchronize_event(stop.get());
      return result != 0
                 ? result
                 : driver_.elapsed_time(&milliseconds, start.get(), stop.get());
    }));
    return milliseconds / 1e3;
  }

 private:
  absl::StatusOr<Handle> CreateEvent(unsigned flags) {
    void* event = nullptr;
    MORPHO_RETURN_IF_ERROR(caller_.Run("create an event", [&] {
      return driver_.create_event(&event, flags);
    }));
    return Handle(event, [this](void* owned) {
      caller_.Release([&] { return driver_.destroy_event(owned); });
    });
  }

  static bool HasCallback(const std::vector<codegen::Entry>& entries,
                          plan::Callback form) {
    return entries.front().passes.front().callbacks.input == form ||
           entries.back().passes.back().callbacks.output == form;
  }

  absl::StatusOr<std::shared_ptr<const Module>> CompileAndLoad(
      std::span<const std::string> sources,
      const std::vector<codegen::Entry>& entries) {
    absl::StatusOr<Binaries> binaries = CompileAndHold(sources, target_.name);
    // Morpho's own text compiles.
    if (absl::IsInternal(binaries.status()) &&
        HasCallback(entries, plan::Callback::kSource))
      return Invalid("with this callback, ", binaries.status().message());
    MORPHO_RETURN_IF_ERROR(binaries.status());
    auto loaded = LoadModule(caller_, *binaries, entries);
    const auto is_cached = [](const auto& binary) { return binary->cached; };
    if (absl::c_none_of(*binaries, is_cached) ||
        !absl::IsInternal(loaded.status()))
      return loaded;
    Log(Topic::kCompile, absl::StrCat("a cached kernel is replaced: ",
                                      loaded.status().message()));
    for (size_t index = 0; index < sources.size(); ++index) {
      MORPHO_ASSIGN_OR_RETURN(Binary binary,
                              CompileAgain(sources[index], target_.name));
      (*binaries)[index] = std::make_shared<Binary>(std::move(binary));
    }
    return LoadModule(caller_, *binaries, entries);
  }

  // A stream of the device's own keeps copies out of the caller's graphs. It is
  // polled, because ROCm 6.0 refuses every wait during a capture, in any mode.
  absl::Status Transfer(decltype(Driver::upload) copy, void* to,
                        const void* from, int64_t bytes) {
    MORPHO_ASSIGN_OR_RETURN(const Handle event, CreateEvent());
    return caller_.Run("copy between host and device", [&] {
      int result = copy(to, from, bytes, copy_stream_.get());
      if (result == 0)
        result = driver_.record_event(event.get(), copy_stream_.get());
      if (result != 0) return result;
      while ((result = driver_.query_event(event.get())) ==
             driver_.constants.not_ready)
        std::this_thread::yield();
      return result;
    });
  }

  const Driver& driver_;
  Caller caller_;
  plan::Target target_;
  std::string model_;
  size_t memory_bytes_ = 0;
  int version_ = 0;
  Handle copy_stream_;
  SharedCache<std::string, Module> modules_;
};

}  // namespace

absl::StatusOr<Device*> OpenGpu(Vendor vendor, std::optional<int> ordinal) {
  struct Registry {
    Mutex mutex;
    std::map<Context, std::unique_ptr<GpuDevice>> devices;
    // Old plans still point to them.
    std::vector<std::unique_ptr<GpuDevice>> retired;
  };
  static absl::NoDestructor<Registry> registry;

  MORPHO_ASSIGN_OR_RETURN(const Driver* driver, Driver::Get(vendor));
  MORPHO_ASSIGN_OR_RETURN(
      const Context context,
      ordinal ? driver->ContextOf(*ordinal) : driver->CurrentContext());
  const std::scoped_lock lock(registry->mutex);
  std::unique_ptr<GpuDevice>& device = registry->devices[context];
  if (device != nullptr && device->WasReset())
    registry->retired.push_back(std::move(device));
  if (device == nullptr) {
    auto opened = std::make_unique<GpuDevice>(*driver, context);
    MORPHO_RETURN_IF_ERROR(opened->Open(context.device));
    device = std::move(opened);
  }
  return device.get();
}

}  // namespace morpho::runtime
