module;

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "runtime/gpu/symbols.h"

module morpho.runtime.gpu.gpu_target;

import morpho.runtime.gpu.library;
import morpho.runtime.target_limits;

namespace morpho::runtime {
namespace {

// What HSA knows of a GPU, and HIP does not tell.
struct Agent {
  uint32_t domain = 0;
  // The bus and the device. A chip's partitions are alike, and differ only in
  // the function below them.
  uint32_t slot = 0;
  std::array<uint32_t, 4> cache_bytes = {};
  uint32_t dies = 0;
};

// HSA's functions are reached through HIP's library, which needs them.
std::vector<Agent> Agents(Library library) {
  constexpr int kFunctionBits = 3;
  struct Hsa {
#define MORPHO_MEMBER(member, name, ...) \
  std::add_pointer_t<__VA_ARGS__> member = nullptr;
    MORPHO_HSA_FUNCTIONS(MORPHO_MEMBER)
#undef MORPHO_MEMBER
  } hsa;
#define MORPHO_BIND(member, name, ...) library.Bind(hsa.member, #name);
  MORPHO_HSA_FUNCTIONS(MORPHO_BIND)
#undef MORPHO_BIND
  if (!library.status().ok()) return {};
  std::vector<uint64_t> handles;
  hsa.for_each_agent(
      [](uint64_t handle, void* list) {
        static_cast<std::vector<uint64_t>*>(list)->push_back(handle);
        return 0;
      },
      &handles);
  std::vector<Agent> agents;
  for (const uint64_t handle : handles) {
    Agent& agent = agents.emplace_back();
    hsa.describe_agent(handle, kHsaDomain, &agent.domain);
    hsa.describe_agent(handle, kHsaBusDeviceFunction, &agent.slot);
    hsa.describe_agent(handle, kHsaCacheSizes, agent.cache_bytes.data());
    hsa.describe_agent(handle, kHsaDies, &agent.dies);
    agent.slot >>= kFunctionBits;
  }
  // The processors have the address 0.
  std::erase_if(agents, [](const Agent& agent) {
    return agent.slot == 0 && agent.domain == 0;
  });
  return agents;
}

// The kernel's driver divides the cache among a chip's partitions of memory,
// but not among those of its dies. `chip` has the whole.
int64_t LastLevelBytes(const Agent& agent, const plan::Target& chip) {
  const int64_t reported = std::ranges::max(agent.cache_bytes);
  const auto dies = static_cast<int>(agent.dies);
  if (dies == 0 || 2 * dies > chip.dies) return reported;
  return std::min(reported,
                  std::max(reported, chip.cache_bytes) * dies / chip.dies);
}

// Of a family that nothing is known of, only what the older ones all have is
// assumed.
plan::Target BaseTarget(const std::string& name, int wave_size) {
  if (absl::StatusOr<plan::Target> known = plan::FindTarget(name); known.ok())
    return *std::move(known);
  if (std::optional<plan::Target> family = plan::FamilyOf(name))
    return *std::move(family);
  plan::Target guess =
      plan::FamilyOf(wave_size == 32 ? "gfx1030" : "gfx908").value();
  guess.name = name;
  guess.family = "unknown";
  guess.callee_registers = guess.callee_accumulators = 0;
  return guess;
}

// HIP works out its count of registers from the name, and with this variable
// the name may be that of a larger chip. The compiler believes it too, so
// workgroups must fit whatever it takes.
void DistrustName(plan::Target& target) {
  const std::optional<plan::Target> family = plan::FamilyOf(target.name);
  if (std::getenv("HSA_OVERRIDE_GFX_VERSION") == nullptr || !family ||
      family->unit_registers == target.unit_registers)
    return;
  target.unit_registers = family->unit_registers;
  target.max_threads = target.unit_registers / target.thread_registers;
}

}  // namespace

absl::StatusOr<plan::Target> TargetOf(const Driver& driver, int device) {
  constexpr int kDeviceBits = 5;
  MORPHO_ASSIGN_OR_RETURN(const std::string name, driver.Architecture(device));
  absl::Status status;
  const auto attribute = [&](int which) {
    int value = 0;
    status.Update(driver.Check(driver.get_attribute(&value, which, device),
                               "describe the device"));
    return value;
  };
  const Driver::Constants& constants = driver.constants;
  const plan::Target chip = BaseTarget(name, attribute(constants.wave_size));
  plan::Target target = chip;
  target.units = attribute(constants.units);
  target.unit_threads = attribute(constants.unit_threads);
  target.group_lds_bytes = attribute(constants.group_lds_bytes);
  target.cache_bytes = attribute(constants.cache_bytes);
  if (driver.vendor == Vendor::kNvidia) {
    target.unit_lds_bytes = attribute(kCudaUnitLds);
    target.unit_registers = attribute(kCudaUnitRegisters);
  } else {
    // HIP's LDS of a unit is half a WGP's, and its cache is the L2.
    target.unit_lds_bytes =
        std::max(target.unit_lds_bytes, target.group_lds_bytes);
    const int domain = attribute(constants.pci_domain);
    const int slot = attribute(constants.pci_bus) << kDeviceBits |
                     attribute(constants.pci_device);
    for (const Agent& agent : Agents(driver.library)) {
      if (std::cmp_equal(agent.domain, domain) &&
          std::cmp_equal(agent.slot, slot))
        target.cache_bytes =
            std::max(target.cache_bytes, LastLevelBytes(agent, chip));
    }
    DistrustName(target);
  }
  MORPHO_RETURN_IF_ERROR(status);
  return WithUserLimits(std::move(target));
}

}  // namespace morpho::runtime
