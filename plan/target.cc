module;

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

module morpho.plan.target;

namespace morpho::plan {
namespace {

// Unit counts and rates are those of each architecture's flagship card, with
// memory at 85% of its rated bandwidth. No AMD target relays: the L2 of MI300
// is not coherent within a launch, and the others have not been tried.
std::vector<Target> MakeTargets() {
  const Target mi100 = {
      .name = "gfx908", .units = 120, .memory_bytes_per_cycle = 5.8};
  const Target mi200 = {.name = "gfx90a",
                        .unit_registers = 128 << 10,
                        .units = 110,
                        .line_bytes = 128,
                        .memory_bytes_per_cycle = 7.4,
                        .double_operations_per_cycle = 64};

  Target mi300 = mi200;
  mi300.name = "gfx942";
  mi300.units = 304;
  mi300.cache_bytes = 256 << 20;
  mi300.memory_bytes_per_cycle = 7.0;

  Target mi350 = mi300;
  mi350.name = "gfx950";
  mi350.group_lds_bytes = mi350.unit_lds_bytes = 160 << 10;
  mi350.banks = 64;
  mi350.units = 256;
  mi350.memory_bytes_per_cycle = 11.0;
  mi350.cache_bytes_per_cycle = 20;

  // An RDNA workgroup runs on a pair of compute units, which is the unit here.
  const Target rdna2 = {.name = "gfx1030",
                        .wave_size = 32,
                        .unit_lds_bytes = 128 << 10,
                        .unit_registers = 128 << 10,
                        .units = 40,
                        .line_bytes = 128,
                        .cache_bytes = 128 << 20,
                        .memory_bytes_per_cycle = 4.8,
                        .single_operations_per_cycle = 128,
                        .double_operations_per_cycle = 8};

  Target rdna3 = rdna2;
  rdna3.name = "gfx1100";
  rdna3.unit_registers = 192 << 10;
  rdna3.units = 48;
  rdna3.cache_bytes = 96 << 20;
  rdna3.memory_bytes_per_cycle = 6.8;
  rdna3.cache_bytes_per_cycle = 18;
  rdna3.double_operations_per_cycle = 4;

  Target rdna4 = rdna3;
  rdna4.name = "gfx1201";
  rdna4.units = 32;
  rdna4.cache_bytes = 64 << 20;
  rdna4.memory_bytes_per_cycle = 5.7;

  const Target h100 = {.name = "sm_90",
                       .wave_size = 32,
                       .max_launch_threads = int64_t{1} << 41,
                       .group_lds_bytes = 227 << 10,
                       .unit_lds_bytes = 228 << 10,
                       .reserved_lds_bytes = 1 << 10,
                       .thread_registers = 255,
                       .register_margin = 1,
                       .units = 132,
                       .first_cache_bytes = 28 << 10,
                       .spare_lds_caches = true,
                       .line_bytes = 32,
                       .cache_bytes = 50 << 20,
                       .relays = true,
                       .memory_bytes_per_cycle = 11.5,
                       .cache_bytes_per_cycle = 20,
                       .single_operations_per_cycle = 128,
                       .double_operations_per_cycle = 64};

  return {mi100, mi200, mi300, mi350, rdna2, rdna3, rdna4, h100};
}

}  // namespace

std::span<const Target> KnownTargets() {
  static const absl::NoDestructor<std::vector<Target>> targets(MakeTargets());
  return *targets;
}

absl::StatusOr<Target> FindTarget(std::string_view name) {
  std::string names;
  for (const Target& target : KnownTargets()) {
    if (target.name == name) return target;
    absl::StrAppend(&names, names.empty() ? "" : ", ", target.name);
  }
  return absl::InvalidArgumentError(
      absl::StrCat("unknown target '", name, "'; the targets are ", names));
}

}  // namespace morpho::plan
