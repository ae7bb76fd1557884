module;

#include <cstdlib>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

module morpho.runtime.devices;

import morpho.runtime.gpu.driver;
import morpho.runtime.gpu.gpu_device;
import morpho.runtime.sim.sim_device;

namespace morpho::runtime {

absl::StatusOr<Device*> OpenDevice(std::string_view name) {
  constexpr std::string_view kSimulated = "sim:";
  if (name == "hip") return CurrentGpu(Vendor::kAmd);
  if (name == "cuda") return CurrentGpu(Vendor::kNvidia);
  if (name == "sim") return Simulator("gfx942");
  if (name.starts_with(kSimulated)) {
    return Simulator(name.substr(kSimulated.size()));
  }
  return absl::InvalidArgumentError(
      absl::StrCat("unknown device '", name, "'; ", kDeviceVariable,
                   " takes hip, cuda, sim or sim:TARGET"));
}

absl::StatusOr<Device*> DefaultDevice() {
  const char* name = std::getenv(kDeviceVariable);
  if (name != nullptr && *name != '\0') return OpenDevice(name);
  absl::StatusOr<Device*> hip = OpenDevice("hip");
  if (hip.ok()) return hip;
  absl::StatusOr<Device*> cuda = OpenDevice("cuda");
  if (cuda.ok()) return cuda;
  return absl::UnavailableError(absl::StrCat(
      "no GPU found (hip: ", hip.status().message(), "; cuda: ",
      cuda.status().message(), "); ", kDeviceVariable, "=sim runs on the CPU"));
}

}  // namespace morpho::runtime
