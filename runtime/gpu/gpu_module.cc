module;

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.runtime.gpu.gpu_module;

import morpho.plan;
import morpho.runtime.gpu.driver;

namespace morpho::runtime {
namespace {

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
      for (const plan::Side side : plan::kSides) {
        if (const std::optional<Hook>& hook = leg.hooks[side])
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

}  // namespace

absl::StatusOr<std::shared_ptr<const Module>> LoadModule(
    const Caller& caller, const std::string& code,
    const std::vector<codegen::Entry>& entries) {
  auto loaded = std::make_shared<GpuModule>(caller);
  MORPHO_RETURN_IF_ERROR(loaded->Load(code, entries));
  return loaded;
}

}  // namespace morpho::runtime
