module;

#include <bit>
#include <cstring>
#include <iterator>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"

module morpho.codegen.ir.listing;

import morpho.codegen.ir.signature;

namespace morpho::codegen {
namespace {

std::string Operand(const Program& program, Value value) {
  const Instruction& instruction = program.instructions[value];
  if (instruction.op != Op::kConstant) return absl::StrCat("v", value);
  return IsReal(instruction.type)
             ? absl::StrCat(std::bit_cast<double>(instruction.immediate))
             : absl::StrCat(instruction.immediate);
}

std::string OperandList(const Program& program,
                        const Instruction& instruction) {
  const auto join = [&](int first, int end, std::string_view before,
                        std::string_view between) {
    std::string text;
    for (int index = first; index < end; ++index) {
      if (instruction.operands[index] != kNoValue)
        absl::StrAppend(&text, text.empty() ? before : between,
                        Operand(program, instruction.operands[index]));
    }
    return text;
  };
  const int end = std::ssize(instruction.operands);
  if (IsAccess(instruction)) {
    return absl::StrCat(
        instruction.width > 1 ? absl::StrCat(" ", instruction.width, " of ")
                              : " ",
        SpaceName(instruction.space), "[", instruction.immediate,
        join(kWideOffset, kFirstStored, " + ", " + "), "]",
        join(kFirstStored, end,
             instruction.op == Op::kLoad ? " used if " : ", ", ", "),
        join(kCondition, kWideOffset, " if ", ""));
  }
  if (instruction.op == Op::kArgument)
    return absl::StrCat(" ",
                        ArgumentName(static_cast<int>(instruction.immediate)));
  if (instruction.op == Op::kNumber)
    return absl::StrCat(" ", instruction.immediate);
  if (instruction.op == Op::kFunction)
    return absl::StrCat(" ", kFunctionNames[instruction.immediate],
                        join(0, end, " of ", ", "));
  if (instruction.op == Op::kLane)
    return absl::StrCat(" ", instruction.immediate, join(0, end, " of ", ""));
  if (instruction.op == Op::kCall)
    return absl::StrCat(" pass ", instruction.immediate,
                        join(0, end, " with ", ", "));
  return instruction.op == Op::kElse || instruction.op == Op::kEnd
             ? ""
             : join(0, end, " ", ", ");
}

}  // namespace

std::string_view NameOf(Op op) {
  switch (op) {
    case Op::kConstant:
      return "constant";
    case Op::kThread:
      return "thread";
    case Op::kGroup:
      return "group";
    case Op::kArgument:
      return "argument";
    case Op::kNumber:
      return "number";
    case Op::kAdd:
      return "add";
    case Op::kSubtract:
      return "subtract";
    case Op::kMultiply:
      return "multiply";
    case Op::kMultiplyAdd:
      return "multiply_add";
    case Op::kNegate:
      return "negate";
    case Op::kHypotenuse:
      return "hypotenuse";
    case Op::kFunction:
      return "function";
    case Op::kFromBits:
      return "from_bits";
    case Op::kBitCast:
      return "bit_cast";
    case Op::kEqual:
      return "equal";
    case Op::kDivide:
      return "divide";
    case Op::kRemainder:
      return "remainder";
    case Op::kXor:
      return "xor";
    case Op::kShift:
      return "shift";
    case Op::kShiftLeft:
      return "shift_left";
    case Op::kLess:
      return "less";
    case Op::kAnd:
      return "and";
    case Op::kOr:
      return "or";
    case Op::kSelect:
      return "select";
    case Op::kConvert:
      return "convert";
    case Op::kPair:
      return "pair";
    case Op::kLane:
      return "lane";
    case Op::kLoad:
      return "load";
    case Op::kStore:
      return "store";
    case Op::kPrefetch:
      return "prefetch";
    case Op::kFetchAdd:
      return "fetch_add";
    case Op::kRelease:
      return "release";
    case Op::kAwait:
      return "await";
    case Op::kAtomicAdd:
      return "atomic_add";
    case Op::kAtomicMax:
      return "atomic_max";
    case Op::kNext:
      return "next";
    case Op::kBarrier:
      return "barrier";
    case Op::kIf:
      return "if";
    case Op::kElse:
      return "else";
    case Op::kLoop:
      return "loop";
    case Op::kEnd:
      return "end";
    case Op::kVariable:
      return "variable";
    case Op::kRead:
      return "read";
    case Op::kAssign:
      return "assign";
    case Op::kCall:
      return "call";
  }
  return "";
}

std::string_view NameOf(Type type) {
  constexpr std::string_view kNames[] = {"none", "bool", "u32",  "u64",
                                         "f32",  "f64",  "f32x2"};
  return kNames[static_cast<int>(type)];
}

std::string ToString(const Program& program) {
  std::string text;
  int depth = 1;
  for (Value value = 0; value < std::ssize(program.instructions); ++value) {
    const Instruction& instruction = program.instructions[value];
    if (instruction.op == Op::kConstant) continue;
    if (ClosesBlock(instruction.op)) --depth;
    text.append(2 * depth, ' ');
    if (instruction.type != Type::kNone)
      absl::StrAppend(&text, "v", value, ": ", NameOf(instruction.type), " = ");
    absl::StrAppend(&text, NameOf(instruction.op),
                    OperandList(program, instruction), "\n");
    if (OpensBlock(instruction.op)) ++depth;
  }
  return text;
}

}  // namespace morpho::codegen
