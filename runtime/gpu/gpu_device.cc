module;

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/cleanup/cleanup.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "tools/status_macros.h"

module morpho.runtime.gpu.gpu_device;

import morpho.codegen;
import morpho.plan;
import morpho.runtime.gpu.compiler;
import morpho.runtime.gpu.gpu_target;
import morpho.runtime.shared_cache;

namespace morpho::runtime {
namespace {

// Makes driver calls in one context, whichever the calling thread has.
class Caller {
 public:
  Caller(const Driver& driver, Context context)
      : driver_(driver), context_(context) {}

  const Driver& driver() const { return driver_; }

  // Runs `call`, which returns a result code, and which only enqueues.
  template <typename Call>
  absl::Status Enqueue(std::string_view action, Call call) const {
    MORPHO_ASSIGN_OR_RETURN(const Context previous, driver_.Switch(context_));
    const int result = call();
    if (previous != context_) driver_.Switch(previous).IgnoreError();
    return driver_.Check(result, action);
  }

  // The same for a call that would otherwise break a graph capture in progress.
  template <typename Call>
  absl::Status Run(std::string_view action, Call call) const {
    return Enqueue(action, [&] {
      int mode = driver_.constants.relaxed_capture;
      driver_.exchange_capture_mode(&mode);
      const int result = call();
      driver_.exchange_capture_mode(&mode);
      return result;
    });
  }

  // Gives something back. Its owner could do nothing about a failure.
  template <typename Call>
  void Release(Call call) const {
    if (!Driver::IsExiting()) Run("release", call).IgnoreError();
  }

 private:
  const Driver& driver_;
  Context context_;
};

class GpuModule final : public Module {
 public:
  explicit GpuModule(const Caller& caller) : caller_(caller) {}

  ~GpuModule() override {
    if (handle_ == nullptr) return;
    caller_.Release([&] { return caller_.driver().unload_module(handle_); });
  }

  absl::Status Load(const std::string& code,
                    const std::vector<codegen::Entry>& entries) {
    const Driver& driver = caller_.driver();
    MORPHO_RETURN_IF_ERROR(caller_.Run("load a module", [&] {
      return driver.load_module(&handle_, code.data());
    }));
    for (const codegen::Entry& entry : entries) {
      const std::string name = codegen::KernelName(std::ssize(kernels_));
      void* function = nullptr;
      MORPHO_RETURN_IF_ERROR(caller_.Run("prepare a kernel", [&] {
        const int result =
            driver.get_function(&function, handle_, name.c_str());
        return result != 0 ? result
                           : driver.AllowLds(function, entry.lds_bytes());
      }));
      kernels_.push_back(
          {function, entry.threads(), entry.lds_bytes(),
           entry.legs.front().program.real == codegen::Type::kFloat});
    }
    return absl::OkStatus();
  }

  absl::Status Enqueue(const Launch& launch, Stream stream) const override {
    const Kernel& kernel = kernels_[launch.kernel];
    // Every leg is given the same reals.
    const auto& reals = launch.legs.front().reals;
    std::array<float, codegen::kArgumentCount - codegen::kInputSign> singles;
    std::ranges::copy(reals, singles.begin());
    absl::InlinedVector<const void*, 192> parameters;
    for (const PassArguments& leg : launch.legs) {
      for (const Region& array : leg.arrays)
        parameters.push_back(&array.pointer);
      for (const int64_t& integer : leg.integers)
        parameters.push_back(&integer);
      for (size_t index = 0; index < reals.size(); ++index) {
        parameters.push_back(kernel.single
                                 ? static_cast<void*>(&singles[index])
                                 : static_cast<const void*>(&reals[index]));
      }
      for (const Region& table : leg.tables)
        parameters.push_back(&table.pointer);
      for (const std::optional<Hook>& hook : leg.hooks) {
        if (hook)
          parameters.insert(parameters.end(),
                            {&hook->origin, &hook->user, &hook->function});
      }
    }
    const Driver& driver = caller_.driver();
    const RelayArguments& relay = launch.relay;
    if (launch.legs.size() > 1) {
      parameters.insert(
          parameters.end(),
          {&relay.counters.pointer, &relay.slices, &relay.lag, &relay.ring});
      MORPHO_RETURN_IF_ERROR(caller_.Enqueue("clear counters", [&] {
        return driver.fill_words(relay.counters.pointer, 0, relay.slices + 1,
                                 stream);
      }));
    }
    return caller_.Enqueue("launch a kernel", [&] {
      return driver.launch(kernel.function, launch.groups, 1, 1, kernel.threads,
                           1, 1, kernel.lds_bytes, stream,
                           const_cast<void**>(parameters.data()), nullptr);
    });
  }

 private:
  struct Kernel {
    void* function;
    int threads;
    int lds_bytes;
    bool single;
  };

  const Caller& caller_;
  void* handle_ = nullptr;
  std::vector<Kernel> kernels_;
};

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
    MORPHO_ASSIGN_OR_RETURN(copy_stream_, CreateStream());
    return absl::OkStatus();
  }

  std::string kind() const override {
    return driver_.vendor == Vendor::kAmd ? "hip" : "cuda";
  }
  std::string model() const override { return model_; }
  const plan::Target& target() const override { return target_; }

  absl::StatusOr<Memory> Allocate(int64_t bytes) override {
    void* pointer = nullptr;
    MORPHO_RETURN_IF_ERROR(
        caller_.Run(absl::StrCat("allocate ", bytes, " bytes"),
                    [&] { return driver_.allocate(&pointer, bytes); }));
    return Memory(static_cast<std::byte*>(pointer), [this](std::byte* memory) {
      caller_.Release([&] { return driver_.free(memory); });
    });
  }

  absl::StatusOr<Memory> AllocateOn(Stream stream, int64_t bytes) override {
    void* pointer = nullptr;
    MORPHO_RETURN_IF_ERROR(caller_.Enqueue("allocate a work buffer", [&] {
      return driver_.allocate_on(&pointer, bytes, stream);
    }));
    return Memory(
        static_cast<std::byte*>(pointer), [this, stream](std::byte* memory) {
          caller_.Release([&] { return driver_.free_on(memory, stream); });
        });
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

  absl::StatusOr<std::shared_ptr<const Module>> Load(
      std::vector<codegen::Entry> entries) override {
    const std::string source = codegen::Print(entries);
    // A kernel's LDS is given at each launch, so the source does not have it.
    std::string key = source;
    for (const codegen::Entry& entry : entries)
      absl::StrAppend(&key, " ", entry.lds_bytes());
    return modules_.Get(
        key, [&]() -> absl::StatusOr<std::shared_ptr<const Module>> {
          MORPHO_ASSIGN_OR_RETURN(const Binary binary,
                                  CompileOnce(source, target_.name));
          auto loaded = std::make_shared<GpuModule>(caller_);
          MORPHO_RETURN_IF_ERROR(loaded->Load(binary.code, entries));
          return loaded;
        });
  }

  absl::StatusOr<double> Time(
      Stream stream, absl::FunctionRef<absl::Status()> enqueue) override {
    constexpr std::string_view kAction = "time the device";
    void* events[2] = {};
    const absl::Cleanup destroy = [&] {
      for (void* event : events) {
        if (event != nullptr)
          caller_.Release([&] { return driver_.destroy_event(event); });
      }
    };
    for (void*& event : events) {
      MORPHO_RETURN_IF_ERROR(caller_.Run(
          kAction, [&] { return driver_.create_event(&event, 0); }));
    }
    const auto record = [&](void* event) {
      return caller_.Enqueue(
          kAction, [&] { return driver_.record_event(event, stream); });
    };
    MORPHO_RETURN_IF_ERROR(record(events[0]));
    MORPHO_RETURN_IF_ERROR(enqueue());
    MORPHO_RETURN_IF_ERROR(record(events[1]));
    float milliseconds = 0;
    MORPHO_RETURN_IF_ERROR(caller_.Run(kAction, [&] {
      const int result = driver_.synchronize_event(events[1]);
      return result != 0
                 ? result
                 : driver_.elapsed_time(&milliseconds, events[0], events[1]);
    }));
    return milliseconds / 1e3;
  }

 private:
  // A stream of the device's own keeps copies out of the caller's graphs.
  absl::Status Transfer(decltype(Driver::upload) copy, void* to,
                        const void* from, int64_t bytes) {
    return caller_.Run("copy between host and device", [&] {
      const int result = copy(to, from, bytes, copy_stream_.get());
      return result != 0 ? result
                         : driver_.synchronize_stream(copy_stream_.get());
    });
  }

  const Driver& driver_;
  Caller caller_;
  plan::Target target_;
  std::string model_;
  Handle copy_stream_;
  SharedCache<std::string, Module> modules_;
};

}  // namespace

absl::StatusOr<Device*> CurrentGpu(Vendor vendor) {
  struct Registry {
    std::mutex mutex;
    std::map<Context, std::unique_ptr<GpuDevice>> devices;
  };
  static absl::NoDestructor<Registry> registry;

  MORPHO_ASSIGN_OR_RETURN(const Driver* driver, Driver::Get(vendor));
  MORPHO_ASSIGN_OR_RETURN(const Context context, driver->CurrentContext());
  const std::scoped_lock lock(registry->mutex);
  std::unique_ptr<GpuDevice>& device = registry->devices[context];
  if (device == nullptr) {
    auto opened = std::make_unique<GpuDevice>(*driver, context);
    MORPHO_RETURN_IF_ERROR(opened->Open(context.device));
    device = std::move(opened);
  }
  return device.get();
}

}  // namespace morpho::runtime
