module;

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "tools/status_macros.h"

module morpho.runtime.sim.sim_device;

import morpho.codegen;
import morpho.runtime.sim.dispatch;

namespace morpho::runtime {
namespace {

class SimModule final : public Module {
 public:
  SimModule(std::vector<codegen::Entry> entries, const plan::Target& target,
            const Observer& observer)
      : entries_(std::move(entries)), target_(target), observer_(observer) {}

  absl::Status Enqueue(const Launch& launch, Stream) const override {
    return Dispatch(entries_[launch.kernel], launch, target_, observer_);
  }

 private:
  std::vector<codegen::Entry> entries_;
  const plan::Target& target_;
  const Observer& observer_;
};

class SimDevice final : public Device {
 public:
  SimDevice(plan::Target target, Observer observer)
      : target_(std::move(target)), observer_(std::move(observer)) {}

  std::string kind() const override { return "sim"; }
  std::string model() const override { return "checking simulator on the CPU"; }
  const plan::Target& target() const override { return target_; }

  absl::StatusOr<Memory> Allocate(int64_t bytes) override {
    constexpr int kAlignment = 256;
    const int64_t rounded = plan::RoundUp(bytes + 1, kAlignment);
    void* pointer = std::aligned_alloc(kAlignment, rounded);
    if (pointer == nullptr) {
      return absl::ResourceExhaustedError(
          absl::StrCat("sim: out of memory for ", bytes, " bytes"));
    }
    std::fill_n(static_cast<uint32_t*>(pointer), rounded / sizeof(uint32_t),
                kUninitialised);
    return Memory(static_cast<std::byte*>(pointer),
                  [](std::byte* memory) { std::free(memory); });
  }

  absl::StatusOr<Memory> AllocateOn(Stream, int64_t bytes) override {
    return Allocate(bytes);
  }

  absl::Status Upload(void* to, const void* from, int64_t bytes) override {
    return Copy(to, from, bytes, nullptr);
  }

  absl::Status Download(void* to, const void* from, int64_t bytes) override {
    return Copy(to, from, bytes, nullptr);
  }

  absl::Status Copy(void* to, const void* from, int64_t bytes,
                    Stream) override {
    std::memcpy(to, from, bytes);
    return absl::OkStatus();
  }

  absl::Status Synchronize(Stream) override { return absl::OkStatus(); }

  absl::StatusOr<Handle> CreateStream() override { return Handle(); }

  absl::StatusOr<std::shared_ptr<const Module>> Load(
      std::vector<codegen::Entry> entries) override {
    if (entries.front().legs.front().program.callback_sources !=
        plan::CallbackSources()) {
      return absl::UnimplementedError(
          "the simulator has no compiler for a callback in source form; give "
          "it a host function instead");
    }
    return std::make_unique<SimModule>(std::move(entries), target_, observer_);
  }

  absl::StatusOr<double> Time(
      Stream, absl::FunctionRef<absl::Status()> enqueue) override {
    const absl::Time start = absl::Now();
    MORPHO_RETURN_IF_ERROR(enqueue());
    return absl::ToDoubleSeconds(absl::Now() - start);
  }

 private:
  plan::Target target_;
  Observer observer_;
};

}  // namespace

std::unique_ptr<Device> MakeSimulator(plan::Target target, Observer observer) {
  return std::make_unique<SimDevice>(std::move(target), std::move(observer));
}

absl::StatusOr<Device*> Simulator(std::string_view name) {
  using Devices = std::map<std::string, std::unique_ptr<Device>>;
  static const absl::NoDestructor<Devices> devices([] {
    Devices all;
    for (const plan::Target& target : plan::KnownTargets()) {
      all[target.name] = MakeSimulator(target);
    }
    return all;
  }());
  MORPHO_ASSIGN_OR_RETURN(const plan::Target target, plan::FindTarget(name));
  return devices->at(target.name).get();
}

}  // namespace morpho::runtime
