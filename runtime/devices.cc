module;

#include <cstdlib>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

module morpho.runtime.devices;

import morpho.runtime.gpu.driver;
import morpho.runtime.gpu.gpu_device;
import morpho.runtime.sim.sim_device;

namespace morpho::runtime {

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
  absl::StatusOr<Device*> hip = OpenDevice("hip", ordinal);
  if (hip.ok() || absl::IsInvalidArgument(hip.status())) return hip;
  absl::StatusOr<Device*> cuda = OpenDevice("cuda", ordinal);
  if (cuda.ok() || absl::IsInvalidArgument(cuda.status())) return cuda;
  return absl::UnavailableError(absl::StrCat(
      "no GPU found (hip: ", hip.status().message(), "; cuda: ",
      cuda.status().message(), "); ", kDeviceVariable, "=sim runs on the CPU"));
}

}  // namespace morpho::runtime
