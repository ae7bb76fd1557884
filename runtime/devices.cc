module;

#include <cstdlib>
#include <mutex>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.runtime.devices;

import morpho.base.forks;
import morpho.runtime.gpu.driver;
import morpho.runtime.gpu.gpu_device;
import morpho.runtime.gpu.library;
import morpho.runtime.gpu.rocm;
import morpho.runtime.sim.sim_device;

namespace morpho::runtime {
namespace {

// The program's own pointers are those of the runtime that it has loaded.
absl::StatusOr<Vendor> ChooseVendor() {
  const bool has_hip = HasHip();
  const bool has_cuda = !Library::Loaded("libcuda.so", "cuInit").empty();
  if (has_cuda && !has_hip && Driver::Get(Vendor::kNvidia).ok())
    return Vendor::kNvidia;
  const absl::StatusOr<const Driver*> hip = Driver::Get(Vendor::kAmd);
  if (hip.ok() && ((has_hip && !has_cuda) || !(*hip)->IsIntegrated()))
    return Vendor::kAmd;
  const absl::Status cuda = Driver::Get(Vendor::kNvidia).status();
  if (cuda.ok()) return Vendor::kNvidia;
  if (hip.ok()) return Vendor::kAmd;
  const absl::Status& fault =
      absl::IsUnavailable(hip.status()) ? cuda : hip.status();
  return absl::Status(
      fault.code(),
      absl::StrCat(
          absl::IsUnavailable(fault)
              ? absl::StrCat("no GPU found (hip: ", hip.status().message(),
                             "; cuda: ", cuda.message(), ")")
              : absl::StrCat("the GPU cannot be used: ", fault.message()),
          "; ", kDeviceVariable, "=sim runs on the CPU"));
}

absl::StatusOr<Vendor> DefaultVendor() {
  static Mutex mutex;
  static std::optional<Vendor> chosen;
  const std::scoped_lock lock(mutex);
  if (!chosen) {
    MORPHO_ASSIGN_OR_RETURN(chosen, ChooseVendor());
  }
  return *chosen;
}

}  // namespace

absl::StatusOr<Device*> OpenDevice(std::string_view name,
                                   std::optional<int> ordinal) {
  constexpr std::string_view kSimulated = "sim:";
  if (name == "hip") return OpenGpu(Vendor::kAmd, ordinal);
  if (name == "cuda") return OpenGpu(Vendor::kNvidia, ordinal);
  if (name == "sim") return Simulator("gfx942", ordinal.value_or(0));
  if (name.starts_with(kSimulated)) {
    return Simulator(name.substr(kSimulated.size()), ordinal.value_or(0));
  }
  return absl::InvalidArgumentError(
      absl::StrCat("unknown device '", name, "'; ", kDeviceVariable,
                   " takes hip, cuda, sim or sim:TARGET"));
}

int CountDevices(std::string_view kind) {
  if (kind == "sim") {
    const absl::StatusOr<Device*> first = OpenDevice(kind);
    return first.ok() ? (*first)->sibling_count() : 0;
  }
  const absl::StatusOr<const Driver*> driver =
      Driver::Get(kind == "hip" ? Vendor::kAmd : Vendor::kNvidia);
  return driver.ok() ? (*driver)->device_count : 0;
}

absl::StatusOr<Device*> DefaultDevice(std::optional<int> ordinal) {
  const char* name = std::getenv(kDeviceVariable);
  if (name != nullptr && *name != '\0') return OpenDevice(name, ordinal);
  MORPHO_ASSIGN_OR_RETURN(const Vendor vendor, DefaultVendor());
  return OpenGpu(vendor, ordinal);
}

}  // namespace morpho::runtime
