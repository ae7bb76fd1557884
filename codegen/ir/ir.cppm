// The kernel IR: straight-line SSA that every thread of a workgroup runs. Only
// memory accesses are conditional. The printer and the simulator consume it.

module;

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

export module morpho.codegen.ir;

import morpho.plan.kernel;
import morpho.twiddle;

export namespace morpho::codegen {

// Integers are unsigned and wrap.
enum class Type : uint8_t { kNone, kBool, kUint32, kUint64, kFloat, kDouble };

// The result of the instruction with this index.
using Value = int32_t;
inline constexpr Value kNoValue = -1;

enum class Op : uint8_t {
  // `immediate`, which for a floating type has the bits of a double.
  kConstant,
  kThread,
  kGroup,
  // The Argument that `immediate` names.
  kArgument,
  kAdd,
  kSubtract,
  kMultiply,
  // a * b + c, rounded once.
  kMultiplyAdd,
  kNegate,
  // The root of a * a + b * b, whether or not that sum is in range.
  kHypotenuse,
  kDivide,
  kXor,
  kLess,
  kAnd,
  kOr,
  // a ? b : c.
  kSelect,
  // Between the two integer types.
  kConvert,
  // The operands of both are named by MemoryOperand. A load that does not
  // happen gives zeros.
  kLoad,
  kStore,
  // The second number of a load of two.
  kSecond,
  kBarrier,
};

// An access is at byte kWideOffset + kNarrowOffset + `immediate` of its space,
// if kCondition holds. Any operand may be absent.
enum MemoryOperand {
  kCondition,
  kWideOffset,
  kNarrowOffset,
  kFirstStored,
  kSecondStored,
};

// What an access addresses. Table i is the space kFirstTable + i.
enum Space : int16_t {
  kInput,
  kInputImaginary,
  kOutput,
  kOutputImaginary,
  kLds,
  kFirstTable,
};

// A kernel's parameters are a pointer for each of the first four spaces, then
// these, then a pointer for each table. A side with a callback adds three more
// pointers: to its element zero, to the caller's data, and to the function.
enum Argument {
  // Of Type::kUint64. The first is added to a workgroup's number, so that a
  // pass can be several launches. Distances are in bytes.
  kFirstGroup,
  kLineCount,
  kInputDistance,
  kOutputDistance,
  // Of the kernel's precision: what imaginary parts are multiplied by on the
  // way in, and both parts on the way out.
  kInputSign,
  kRealScale,
  kImaginaryScale,
  kArgumentCount,
};

struct Instruction {
  Op op = Op::kConstant;
  Type type = Type::kNone;
  // For an access: how many adjacent numbers move, aligned to their total size,
  // and how each is stored. An integer is stored as it is.
  uint8_t width = 0;
  plan::Scalar storage = plan::Scalar::kSingle;
  int16_t space = 0;
  // Whether what is accessed should leave the cache first.
  bool streaming = false;
  std::array<Value, 5> operands = {kNoValue, kNoValue, kNoValue, kNoValue,
                                   kNoValue};
  int64_t immediate = 0;

  bool operator==(const Instruction&) const = default;
};

// One pass.
struct Program {
  std::vector<Instruction> instructions;
  std::vector<twiddle::Table> tables;
  Type real = Type::kFloat;
  int threads = 1;
  int lds_bytes = 0;
  // The compiler should leave registers for this many workgroups on a unit.
  int occupancy = 1;
  // For the spaces kInput and kOutput: whether each access is a call instead.
  plan::PerSide<plan::Callback> callbacks = {};
  plan::CallbackSources callback_sources = {};
  // If not 0, the kernel must be given the registers of plan::Target's fields
  // of these names.
  int callee_registers = 0;
  int callee_accumulators = 0;
};

// A pass within a kernel. The rest matters only to a relay: the workgroups of
// one slice, and whether each side is a ring.
struct Leg {
  Program program;
  int64_t groups = 1;
  bool input_wraps = false;
  bool output_wraps = false;
};

// A kernel, whose parameters are those of each leg in turn. With several legs
// it is a relay, and then takes a pointer to 1 + `slices` counters, all zero,
// and the 32-bit numbers `slices`, `lag` and `ring`:
// - Each workgroup draws a ticket from counter 0. A round of tickets has the
//   workgroups of every leg, and in round r, leg l takes slice r - l * `lag`.
// - Counter 1 + s counts the workgroups that have finished with slice s. A leg
//   waits for the legs before it; the first waits until all have finished with
//   slice s - `ring`. Both hold lower tickets, so they are running or done.
// - The pointers advance by s distances, or on a ring by s % `ring`.
struct Entry {
  std::vector<Leg> legs;

  bool is_relay() const { return legs.size() > 1; }
  int threads() const { return legs.front().program.threads; }
  int lds_bytes() const {
    int bytes = 0;
    for (const Leg& leg : legs) bytes = std::max(bytes, leg.program.lds_bytes);
    return bytes + (is_relay() ? plan::kRelayLdsBytes : 0);
  }
};

// The side that `space`, one of the first four, belongs to.
constexpr plan::Side SideOf(int space) {
  return space < kOutput ? plan::Side::kInput : plan::Side::kOutput;
}

// The callback that makes `access`, of `program`.
constexpr plan::Callback CallbackOf(const Program& program,
                                    const Instruction& access) {
  const bool array = access.space == kInput || access.space == kOutput;
  return array ? program.callbacks[SideOf(access.space)]
               : plan::Callback::kNone;
}

// Whether `instruction` loads or stores.
constexpr bool IsAccess(const Instruction& instruction) {
  return instruction.op == Op::kLoad || instruction.op == Op::kStore;
}

}  // namespace morpho::codegen
