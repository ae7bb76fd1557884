// Runs IR on the CPU, all threads of a workgroup at a time, and checks it.

module;

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

export module morpho.runtime.sim.interpreter;

import morpho.codegen;
import morpho.plan;
import morpho.runtime.device;
import morpho.runtime.sim.checked_lds;
import morpho.runtime.sim.rows;

export namespace morpho::runtime {

// The word, a NaN in either precision, that fresh simulated memory is full of.
inline constexpr uint32_t kUninitialised = 0x7ff7dead;

// The offset of a thread that takes no part in an access.
inline constexpr int64_t kIdleThread = INT64_MIN;

// What each thread of a workgroup has run, whether or not its accesses
// happened.
struct Tally {
  int64_t barriers = 0;
  int64_t table_reads = 0;
  // Without negations, which are free.
  int64_t float_operations = 0;
};

// One load or store of one workgroup, after it has passed the checks.
struct Access {
  const PassArguments& arguments;
  int64_t group;
  const codegen::Instruction& instruction;
  // Each thread moves `bytes` at its offset from `base`.
  const std::byte* base;
  std::span<const int64_t> offsets;
  int bytes;
  // So far.
  Tally tally = {};
};
using Observer = std::function<void(const Access&)>;

// A kCall, with the values of its operands.
struct Call {
  int pass;
  uint32_t group;
  plan::PerSide<uint32_t> advances;
  uint32_t slice;
};

// Runs workgroups of a verified program, one after another. Pointers are the
// host's. An access that is out of bounds or misaligned, a read of
// uninitialised memory and a race are errors.
class Workgroup {
 public:
  using Callee = std::function<absl::Status(const Call&)>;

  // `program` and `observer`, which is shown every load and store if there is
  // one, must outlive the object.
  Workgroup(const codegen::Program& program, const Observer& observer,
            Callee callee = {});

  // Begins workgroup `group`. `arguments` must outlive it.
  void Begin(const PassArguments& arguments, int64_t group);

  // Runs to the end, or until the next instruction is a kAwait or a kCall,
  // where another workgroup could make a difference. It must not be waiting.
  absl::Status Resume();

  bool done() const { return next_ == std::ssize(program_.instructions); }

  // Whether it is at a kAwait whose counter is still too low.
  bool Waits();

 private:
  absl::Status Run(codegen::Value value,
                   const codegen::Instruction& instruction);
  void FindOffsets(const codegen::Instruction& access);
  const Hook* HookOf(const codegen::Instruction& access) const;
  std::string_view Check(const codegen::Instruction& access,
                         const Region& region, int thread, int bytes);
  absl::Status Move(codegen::Value value, const codegen::Instruction& access);
  absl::Status Fault(std::string_view what, codegen::Value value,
                     std::string_view detail = "") const;

  const codegen::Program& program_;
  const Observer& observer_;
  Callee callee_;
  Rows rows_;
  CheckedLds lds_;
  std::vector<int64_t> offsets_;
  const PassArguments* arguments_ = nullptr;
  int64_t group_ = 0;
  codegen::Value next_ = 0;
  // The last kAwait or kCall, if no barrier has followed it.
  std::optional<codegen::Op> unordered_;
  Tally tally_;
};

}  // namespace morpho::runtime
