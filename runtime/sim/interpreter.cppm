// Runs IR on the CPU, all lanes of a workgroup at a time, and checks it.

module;

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "absl/status/status.h"

export module morpho.runtime.sim.interpreter;

import morpho.codegen;
import morpho.runtime.device;

export namespace morpho::runtime {

// The word, a NaN in either precision, that fresh simulated memory is full of.
inline constexpr uint32_t kUninitialised = 0x7ff7dead;

// The offset of a lane that takes no part in an access.
inline constexpr int64_t kIdleLane = INT64_MIN;

// One load or store of one workgroup, after it has passed the checks.
struct Access {
  const PassArguments& arguments;
  int64_t group;
  const codegen::Instruction& instruction;
  // Each lane moves `bytes` at its offset from `base`.
  const std::byte* base;
  std::span<const int64_t> offsets;
  int bytes;
};
using Observer = std::function<void(const Access&)>;

// Runs one workgroup, whose pointers are the host's. An access that is out of
// bounds or misaligned, a read of uninitialised memory and a race in LDS are
// errors.
using GroupRunner =
    std::function<absl::Status(const PassArguments&, int64_t group)>;

// The runner of `program`, which shows every access to `observer`, if there is
// one. Both must outlive it.
GroupRunner Interpreter(const codegen::Program& program,
                        const Observer& observer);

}  // namespace morpho::runtime
