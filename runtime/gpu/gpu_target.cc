module;

#include <algorithm>
#include <cstdlib>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "tools/status_macros.h"

module morpho.runtime.gpu.gpu_target;

namespace morpho::runtime {
namespace {

// Room for a butterfly of every prime, in a wave's worth of lines.
constexpr int kLeastLdsLimit = 16 << 10;

absl::Status ApplyLdsLimit(plan::Target& target) {
  const char* text = std::getenv("MORPHO_LDS_LIMIT");
  if (text == nullptr || *text == '\0') return absl::OkStatus();
  int limit = 0;
  if (!absl::SimpleAtoi(text, &limit) || limit < kLeastLdsLimit) {
    return absl::InvalidArgumentError(
        absl::StrCat("MORPHO_LDS_LIMIT is '", text,
                     "', not a number of bytes from ", kLeastLdsLimit, " up"));
  }
  target.group_lds_bytes = std::min(target.group_lds_bytes, limit);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<plan::Target> TargetOf(const Driver& driver, int device) {
  MORPHO_ASSIGN_OR_RETURN(const std::string name, driver.Architecture(device));
  absl::Status status;
  const auto attribute = [&](int which) {
    int value = 0;
    status.Update(driver.Check(driver.get_attribute(&value, which, device),
                               "describe the device"));
    return value;
  };
  const Driver::Constants& constants = driver.constants;
  const int wave_size = attribute(constants.wave_size);
  const absl::StatusOr<plan::Target> known = plan::FindTarget(name);
  // Of each family, the member with the fewest registers is the safe guess.
  MORPHO_ASSIGN_OR_RETURN(
      plan::Target target,
      known.ok() ? known
                 : plan::FindTarget(driver.vendor == Vendor::kNvidia ? "sm_90"
                                    : wave_size == 32 ? "gfx1030"
                                                      : "gfx908"));
  target.name = name;
  target.units = attribute(constants.units);
  target.group_lds_bytes = attribute(constants.group_lds_bytes);
  if (!known.ok()) {
    target.unit_lds_bytes = target.group_lds_bytes + target.reserved_lds_bytes;
    target.unit_threads = attribute(constants.unit_threads);
    target.cache_bytes = attribute(constants.cache_bytes);
  }
  MORPHO_RETURN_IF_ERROR(status);
  MORPHO_RETURN_IF_ERROR(ApplyLdsLimit(target));
  return target;
}

}  // namespace morpho::runtime
