// The kernel IR: SSA that every thread of a workgroup runs. Branches and loops
// are structured and uniform, so a barrier may stand anywhere; threads differ
// only by the conditions of their accesses. The printer and the simulator
// consume it.

module;

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <vector>

export module morpho.codegen.ir;

import morpho.plan.problem;
import morpho.twiddle;

export namespace morpho::codegen {

// Integers are unsigned and wrap. A pair is two floats, its lanes, which one
// instruction adds or multiplies.
enum class Type : uint8_t {
  kNone,
  kBool,
  kUint32,
  kUint64,
  kFloat,
  kDouble,
  kPair
};

constexpr bool IsReal(Type type) {
  return type == Type::kFloat || type == Type::kDouble;
}

// What holds a number that is stored as `scalar`. A shorter integer is extended
// by its sign, or by zeros if it has none.
constexpr Type TypeFor(plan::Scalar scalar) {
  const bool wide = plan::Bytes(scalar) == 8;
  if (plan::IsIntegral(scalar)) return wide ? Type::kUint64 : Type::kUint32;
  return wide ? Type::kDouble : Type::kFloat;
}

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
  // Number `immediate` of those that the program is given, of Type::kUint64.
  kNumber,
  kAdd,
  kSubtract,
  kMultiply,
  // a * b + c, rounded once.
  kMultiplyAdd,
  kNegate,
  // The root of a * a + b * b, whether or not that sum is in range.
  kHypotenuse,
  // The Function that `immediate` names, of a, or of a and b.
  kFunction,
  // The real number whose double has the bits of a, which is of Type::kUint64.
  kFromBits,
  // The integer with the bits of a real number, or the other way round.
  kBitCast,
  kDivide,
  // These four are of integers.
  kRemainder,
  kXor,
  // a / 2^b and a * 2^b, where b is less than the width.
  kShift,
  kShiftLeft,
  kLess,
  kEqual,
  // Of truth values, or of each bit of integers.
  kAnd,
  kOr,
  // a ? b : c.
  kSelect,
  // Between the types of numbers. A real one is rounded toward zero. If
  // `storage` is a signed integer, the integer side is one; if it is a short
  // float, the result is rounded to that.
  kConvert,
  // The pair (a, b). Unless `immediate` is 0, the two are given neighbouring
  // registers. Otherwise it only picks lanes for the instruction that uses it.
  kPair,
  // Lane `immediate` of the pair a.
  kLane,
  // The operands of these eight are named by MemoryOperand. A load that does
  // not happen gives zeros.
  kLoad,
  kStore,
  // Asks the last-level cache for what a load would read, and does not wait.
  kPrefetch,
  // Atomics on a 32-bit counter, across the device. The first adds kFirstStored
  // and gives what was there, or zero if it does not happen. The second adds it
  // after all that the thread has written or seen. The third waits until the
  // counter has reached it, and then sees all that.
  kFetchAdd,
  kRelease,
  kAwait,
  // Atomics on an integer of an array or of LDS, which order nothing. They
  // leave it the
  // sum, or the greater, of itself and kFirstStored.
  kAtomicAdd,
  kAtomicMax,
  // The number that a load gives after a, which is the load or a kNext.
  kNext,
  // It orders the workgroup's accesses to LDS, and to all memory if its space
  // is not kLds.
  kBarrier,
  // Each of these opens a block, whose values are not seen outside it. kIf runs
  // its block if a holds. kElse closes the block of the kIf a, and opens the
  // other. kLoop runs its block a times, and counts them from 0.
  kIf,
  kElse,
  kLoop,
  // Closes the block of a.
  kEnd,
  // What a value outlives a block in: a variable that starts as a, its present
  // value, and a := b.
  kVariable,
  kRead,
  kAssign,
  // In a dispatcher: runs workgroup a of pass `immediate`, with its input
  // advanced by b distances and its output by c. d is the number of
  // the slice.
  kCall,
};

// Those of <cmath>, of real numbers. From kPow on they take two.
enum class Function {
  kSqrt,
  kExp,
  kLog,
  kSin,
  kCos,
  kSinh,
  kCosh,
  kTanh,
  kFabs,
  kRint,
  kFloor,
  kLog1p,
  kExpm1,
  kErf,
  kPow,
  kAtan2,
  kFmod,
  kCopysign
};
inline constexpr const char* kFunctionNames[] = {
    "sqrt",  "exp",  "log",  "sin",   "cos",   "sinh",
    "cosh",  "tanh", "fabs", "rint",  "floor", "log1p",
    "expm1", "erf",  "pow",  "atan2", "fmod",  "copysign"};

// An access is at byte kWideOffset + kNarrowOffset + `immediate` of its space,
// if kCondition holds. Any operand may be absent.
enum MemoryOperand {
  kCondition,
  kWideOffset,
  kNarrowOffset,
  // The others follow it.
  kFirstStored,
  // For a load, and only the simulator: false where the result goes unused, so
  // that a race does no harm.
  kUsed = kFirstStored,
};

// What an access addresses. Table i is the space kFirstTable + i.
enum Space : int16_t {
  kInput,
  kInputImaginary,
  kOutput,
  kOutputImaginary,
  kLds,
  // A relay's, which are zero at its launch.
  kCounters,
  kFirstTable,
};

// The numbers that a launch is given.
enum Argument {
  // Of Type::kUint64. The first is added to a workgroup's number, so that a
  // pass can be several launches. Distances are in bytes.
  kFirstGroup,
  kLineCount,
  kInputDistance,
  kOutputDistance,
  // Of Type::kUint32, for a dispatcher.
  kSlices,
  kLag,
  kRing,
  kFirstRound,
  // Of the kernel's precision: what imaginary parts are multiplied by on the
  // way in, and both parts on the way out.
  kInputSign,
  kRealScale,
  kImaginaryScale,
  kArgumentCount,
};

// The most numbers that one access moves.
inline constexpr int kMostWidth = 4;

using Operands = std::array<Value, kFirstStored + kMostWidth>;

// `first`, and then none.
constexpr Operands OperandsOf(std::initializer_list<Value> first) {
  Operands operands = {};
  operands.fill(kNoValue);
  std::ranges::copy(first, operands.begin());
  return operands;
}

struct Instruction {
  Op op = Op::kConstant;
  Type type = Type::kNone;
  // For an access: how many adjacent numbers move, aligned to their total size,
  // and how each is stored. An integer is stored as it is, unless this is one.
  uint8_t width = 0;
  plan::Scalar storage = plan::Scalar::kSingle;
  int16_t space = 0;
  // Whether what is accessed should leave the cache first.
  bool streaming = false;
  // Whether the access stands for two of half its width, and has only their
  // alignment.
  bool widened = false;
  Operands operands = OperandsOf({});
  int64_t immediate = 0;

  bool operator==(const Instruction&) const = default;
};

// One pass, or the dispatcher that calls several.
struct Program {
  std::vector<Instruction> instructions;
  std::vector<twiddle::Table> tables;
  // That of its transforms and its arguments.
  Type real = Type::kFloat;
  // How many it is given.
  int numbers = 0;
  // Which of those is the first slice of its launch, if one is. A dispatcher
  // adds that of each call.
  std::optional<int> slice_number = {};
  int threads = 1;
  int lds_bytes = 0;
  // The compiler should leave registers for this many workgroups on a unit,
  // which is this many waves on a SIMD.
  int occupancy = 1;
  int simd_waves = 1;
  // For the spaces kInput and kOutput: whether each access is a call instead.
  plan::PerSide<plan::Callback> callbacks = {};
  plan::CallbackSources callback_sources = {};
  // If not 0, the kernel must be given the registers of plan::Target's fields
  // of these names.
  int callee_registers = 0;
  int callee_accumulators = 0;
};

// The numbers that a program is given.
struct Numbers {
  std::vector<int64_t> values = {};
  // The place there that has the bits of each of a graph's scalars that it
  // uses.
  std::map<int, int> scalars = {};
};

// One kernel.
struct Entry {
  std::vector<Program> passes;
  // What a workgroup runs if there are several. Its LDS lies after theirs.
  std::optional<Program> dispatcher = {};
  // What it does, in the characters of an identifier, for a profiler to show.
  std::string title = {};

  const Program& main() const {
    return dispatcher ? *dispatcher : passes.front();
  }
  int threads() const { return main().threads; }
  int lds_bytes() const {
    return std::ranges::max_element(passes, {}, &Program::lds_bytes)
               ->lds_bytes +
           (dispatcher ? dispatcher->lds_bytes : 0);
  }
  // Whether its workgroups wait for each other.
  bool is_relay() const {
    return std::ranges::count(main().instructions, Op::kFetchAdd,
                              &Instruction::op) > 0;
  }
};

// The type of `argument` in a program whose real numbers are `real`.
constexpr Type TypeOf(Argument argument, Type real) {
  return argument < kSlices      ? Type::kUint64
         : argument < kInputSign ? Type::kUint32
                                 : real;
}

// The side that `space`, one of the first four, belongs to.
constexpr plan::Side SideOf(int space) {
  return space < kOutput ? plan::Side::kInput : plan::Side::kOutput;
}

// The distance of the arrays on `side`.
constexpr Argument DistanceOf(plan::Side side) {
  return side == plan::Side::kInput ? kInputDistance : kOutputDistance;
}

// Whether `program` may store to `space`.
inline bool IsWritable(const Program& program, int space) {
  return space < kFirstTable ? space >= kOutput
                             : program.tables[space - kFirstTable].content ==
                                   twiddle::Content::kResult;
}

// The callback that makes `access`, of `program`.
constexpr plan::Callback CallbackOf(const Program& program,
                                    const Instruction& access) {
  const bool array = access.space == kInput || access.space == kOutput;
  return array ? program.callbacks[SideOf(access.space)]
               : plan::Callback::kNone;
}

// Whether a block follows `op`, and whether one ends before it.
constexpr bool OpensBlock(Op op) {
  return op == Op::kIf || op == Op::kElse || op == Op::kLoop;
}
constexpr bool ClosesBlock(Op op) { return op == Op::kElse || op == Op::kEnd; }

// Whether `instruction` gives a value that depends on nothing but its operands
// and the launch, so that it may run anywhere after them.
constexpr bool IsPure(const Instruction& instruction) {
  return instruction.op < Op::kLoad || instruction.op == Op::kNext ||
         (instruction.op == Op::kLoad && instruction.space >= kFirstTable);
}

// Whether `instruction` loads, stores or is an atomic.
constexpr bool IsAccess(const Instruction& instruction) {
  return instruction.op >= Op::kLoad && instruction.op <= Op::kAtomicMax;
}

// The type of the numbers that `access`, of `program`, moves.
constexpr Type MovedType(const Program& program, const Instruction& access) {
  return access.op == Op::kLoad
             ? access.type
             : program.instructions[access.operands[kFirstStored]].type;
}

}  // namespace morpho::codegen
