module;

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <iterator>
#include <memory>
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

// More than a kernel of five passes has, so that a launch allocates nothing.
constexpr int kUsualParameters = 192;

// Where the value of `parameter` lies. A 32-bit integer is the low half of its
// place. `singles` has the reals, unless they are doubles.
const void* PlaceOf(const codegen::Parameter& parameter, const Launch& launch,
                    const float* singles) {
  const bool dispatcher = parameter.pass == codegen::kDispatcher;
  const PassArguments& given = launch.passes[dispatcher ? 0 : parameter.pass];
  using Role = codegen::Parameter::Role;
  const int index = parameter.index;
  if (parameter.role == Role::kSpace) return &given.RegionOf(index).pointer;
  if (parameter.role == Role::kNumber)
    return &(dispatcher ? launch.numbers : given.numbers)[index];
  if (parameter.role == Role::kArgument) {
    const int real = index - codegen::kInputSign;
    if (real < 0) return &given.integers[index];
    return singles != nullptr ? static_cast<const void*>(&singles[real])
                              : &given.reals[real];
  }
  const Hook& hook = given.hooks[codegen::SideOf(index)].value();
  if (parameter.role == Role::kOrigin) return &hook.origin;
  return parameter.role == Role::kUser ? &hook.user : &hook.function;
}

class GpuModule final : public Module {
 public:
  explicit GpuModule(const Caller& caller) : caller_(caller) {}

  ~GpuModule() override {
    for (void* const handle : handles_)
      caller_.Release([&] { return caller_.driver().unload_module(handle); });
  }

  absl::Status Add(const std::string& code, const codegen::Entry& entry) {
    const Driver& driver = caller_.driver();
    void* handle = nullptr;
    MORPHO_RETURN_IF_ERROR(caller_.Run("load a module", [&] {
      return driver.load_module(&handle, code.data());
    }));
    handles_.push_back(handle);
    const std::string name = codegen::KernelName(entry, 0);
    void* function = nullptr;
    MORPHO_RETURN_IF_ERROR(caller_.Run("prepare a kernel", [&] {
      const int result = driver.get_function(&function, handle, name.c_str());
      return result != 0 ? result
                         : driver.AllowLds(function, entry.lds_bytes());
    }));
    kernels_.push_back({function, entry.threads(), entry.lds_bytes(),
                        entry.passes.front().real == codegen::Type::kFloat,
                        entry.is_relay(), codegen::SignatureOf(entry)});
    return absl::OkStatus();
  }

  absl::Status Enqueue(const Launch& launch, Stream stream) const override {
    const Kernel& kernel = kernels_[launch.kernel];
    // Every pass is given the same reals.
    const PassArguments& first = launch.passes.front();
    std::array<float, codegen::kArgumentCount - codegen::kInputSign> singles;
    std::ranges::copy(first.reals, singles.begin());
    absl::InlinedVector<const void*, kUsualParameters> parameters;
    for (const codegen::Parameter& parameter : kernel.signature) {
      parameters.push_back(
          PlaceOf(parameter, launch, kernel.single ? singles.data() : nullptr));
    }
    const Driver& driver = caller_.driver();
    if (kernel.is_relay) {
      MORPHO_RETURN_IF_ERROR(caller_.Enqueue("clear counters", [&] {
        return driver.fill_words(first.counters.pointer, 0,
                                 first.integers[codegen::kSlices] + 1, stream);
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
    bool is_relay;
    codegen::Signature signature;
  };

  const Caller& caller_;
  std::vector<void*> handles_;
  std::vector<Kernel> kernels_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const Module>> LoadModule(
    const Caller& caller, const Binaries& binaries,
    const std::vector<codegen::Entry>& entries) {
  auto loaded = std::make_shared<GpuModule>(caller);
  for (size_t index = 0; index < entries.size(); ++index)
    MORPHO_RETURN_IF_ERROR(loaded->Add(binaries[index]->code, entries[index]));
  return loaded;
}

}  // namespace morpho::runtime
