module;

#include <algorithm>
#include <iterator>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.codegen.ir.verifier;

import morpho.codegen.ir.listing;
import morpho.twiddle;

namespace morpho::codegen {
namespace {

// What is wrong; empty if nothing is.
using Fault = std::string_view;

Fault Unless(bool holds, Fault fault) { return holds ? "" : fault; }

bool IsInteger(Type type) {
  return type == Type::kUint32 || type == Type::kUint64;
}

class Verifier {
 public:
  Verifier(const Program& program, int passes)
      : program_(program),
        code_(program.instructions),
        passes_(passes),
        uniform_(code_.size()),
        visible_(code_.size()) {}

  absl::Status Run() && {
    for (Value value = 0; value < std::ssize(code_); ++value) {
      const Instruction& instruction = code_[value];
      Fault fault = CheckScope(value, instruction);
      if (fault.empty()) fault = CheckTypes(instruction);
      if (fault.empty()) fault = CheckUniformity(value, instruction);
      if (!fault.empty())
        return absl::InternalError(absl::StrCat("IR: instruction ", value, " (",
                                                NameOf(instruction.op), ") ",
                                                fault));
    }
    return open_.empty() ? absl::OkStatus()
                         : absl::InternalError(absl::StrCat(
                               "IR: instruction ", open_.back(),
                               " opens a block that nothing closes"));
  }

 private:
  Fault CheckScope(Value value, const Instruction& instruction) {
    const Value first = instruction.operands[0];
    for (const Value& operand : instruction.operands) {
      if (operand == kNoValue) continue;
      if (operand < 0 || operand >= value || !visible_[operand])
        return "uses a value that is not in scope";
      const bool wants_variable =
          &operand == instruction.operands.data() &&
          (instruction.op == Op::kRead || instruction.op == Op::kAssign);
      if (wants_variable != (code_[operand].op == Op::kVariable))
        return "confuses a variable and a value";
    }
    if (ClosesBlock(instruction.op)) {
      if (open_.empty() || open_.back() != first ||
          (instruction.op == Op::kElse && code_[first].op != Op::kIf))
        return "does not close the innermost block";
      std::fill(visible_.begin() + first, visible_.begin() + value, false);
      open_.pop_back();
    }
    if (OpensBlock(instruction.op)) open_.push_back(value);
    visible_[value] = true;
    return "";
  }

  Type TypeOf(const Instruction& instruction, int operand) const {
    const Value value = instruction.operands[operand];
    return value == kNoValue ? Type::kNone : code_[value].type;
  }

  Fault CheckTypes(const Instruction& instruction) const {
    using enum Type;
    const Type type = instruction.type;
    const Type first = TypeOf(instruction, 0);
    const bool real = IsReal(type);
    const bool pair = type == kPair && program_.real == kFloat;
    const bool none = type == kNone;
    const bool of_numbers = IsReal(first) || IsInteger(first);
    const auto takes = [&](bool fits, Type a = kNone, Type b = kNone,
                           Type c = kNone) {
      return Unless(fits && first == a && TypeOf(instruction, 1) == b &&
                        TypeOf(instruction, 2) == c,
                    "has the wrong types");
    };
    switch (instruction.op) {
      case Op::kConstant:
        return takes(real || IsInteger(type) || type == kBool);
      case Op::kThread:
      case Op::kGroup:
        return takes(type == kUint32);
      case Op::kArgument:
        return takes(instruction.immediate >= 0 &&
                     instruction.immediate < kArgumentCount &&
                     type == codegen::TypeOf(
                                 static_cast<Argument>(instruction.immediate),
                                 program_.real));
      case Op::kNumber:
        return takes(type == kUint64 && instruction.immediate >= 0 &&
                     instruction.immediate < program_.numbers);
      case Op::kAdd:
      case Op::kSubtract:
      case Op::kMultiply:
        return takes(real || pair || IsInteger(type), type, type);
      case Op::kMultiplyAdd:
        return takes(real || pair, type, type, type);
      case Op::kNegate:
        return takes(real, type);
      case Op::kHypotenuse:
        return takes(real, type, type);
      case Op::kFunction:
        return takes(real && instruction.immediate >= 0 &&
                         instruction.immediate < std::ssize(kFunctionNames),
                     type,
                     instruction.immediate >= static_cast<int>(Function::kPow)
                         ? type
                         : kNone);
      case Op::kFromBits:
        return takes(real, kUint64);
      case Op::kBitCast:
        return takes(real || IsInteger(type),
                     real ? (type == kFloat ? kUint32 : kUint64)
                          : (type == kUint32 ? kFloat : kDouble));
      case Op::kDivide:
        return takes(real || IsInteger(type), type, type);
      case Op::kRemainder:
      case Op::kXor:
      case Op::kShift:
      case Op::kShiftLeft:
        return takes(IsInteger(type), type, type);
      case Op::kLess:
      case Op::kEqual:
        return takes(type == kBool && of_numbers, first, first);
      case Op::kAnd:
      case Op::kOr:
        return takes(type == kBool || IsInteger(type), type, type);
      case Op::kSelect:
        return takes(!none, kBool, type, type);
      case Op::kConvert:
        return takes((real || IsInteger(type)) && of_numbers, first);
      case Op::kPair:
        return takes(pair, kFloat, kFloat);
      case Op::kLane:
        return takes(type == kFloat && (instruction.immediate == 0 ||
                                        instruction.immediate == 1),
                     kPair);
      case Op::kLoad:
      case Op::kStore:
      case Op::kPrefetch:
      case Op::kFetchAdd:
      case Op::kRelease:
      case Op::kAwait:
      case Op::kAtomicAdd:
      case Op::kAtomicMax:
        return CheckAccess(instruction);
      case Op::kNext:
        return takes(!none && IsLoaded(instruction), type);
      case Op::kBarrier:
        return takes(none);
      case Op::kIf:
        return takes(none, kBool);
      case Op::kElse:
      case Op::kEnd:
        return takes(none, first);
      case Op::kLoop:
        return takes(IsInteger(type), type);
      case Op::kVariable:
      case Op::kRead:
        return takes(!none, type);
      case Op::kAssign:
        return takes(none && first != kNone, first, first);
      case Op::kCall:
        if (instruction.immediate < 0 || instruction.immediate >= passes_)
          return "calls a pass that is not there";
        return takes(none && TypeOf(instruction, 3) == kUint32, kUint32,
                     kUint32, kUint32);
    }
    return "is no operation";
  }

  // Whether the load that `next` follows from moves that many numbers.
  bool IsLoaded(const Instruction& next) const {
    int part = 0;
    const Instruction* source = &next;
    for (; source->op == Op::kNext && source->operands[0] != kNoValue; ++part)
      source = &code_[source->operands[0]];
    return source->op == Op::kLoad && part < source->width;
  }

  Fault CheckAccess(const Instruction& access) const {
    using enum Type;
    const bool loads = access.op == Op::kLoad;
    const bool atomic = access.op >= Op::kFetchAdd;
    if (access.space < 0 ||
        access.space >= kFirstTable + std::ssize(program_.tables))
      return "addresses no space";
    const bool updates = access.op >= Op::kAtomicAdd;
    if ((atomic && !updates) != (access.space == kCounters))
      return "breaks the rule that counters take atomics, and only they";
    if ((access.op == Op::kStore || updates) &&
        !IsWritable(program_, access.space))
      return "writes what is only to be read";
    const auto absent_or = [&](int operand, Type type) {
      return access.operands[operand] == kNoValue ||
             TypeOf(access, operand) == type;
    };
    if (!absent_or(kCondition, kBool) || !absent_or(kWideOffset, kUint64) ||
        !absent_or(kNarrowOffset, kUint32))
      return "has the wrong types";
    if (access.op == Op::kPrefetch) {
      const bool input = access.space == kInput ||
                         (access.space >= kFirstTable &&
                          program_.tables[access.space - kFirstTable].content ==
                              twiddle::Content::kArray);
      return Unless(input && access.type == kNone, "is not of an input");
    }
    const Type moved = loads ? access.type : TypeOf(access, kFirstStored);
    for (int part = 1; part < kMostWidth; ++part) {
      if (TypeOf(access, kFirstStored + part) !=
          (part < access.width && !loads ? moved : kNone))
        return "has the wrong types";
    }
    const int width = access.width / (access.widened ? 2 : 1);
    return Unless((!loads || absent_or(kUsed, kBool)) &&
                      (moved == kUint32 || (updates && moved == kUint64) ||
                       (!atomic &&
                        (IsReal(moved) || moved == TypeFor(access.storage)))) &&
                      (width == 1 || (width == 2 && !atomic)) &&
                      access.type ==
                          (loads || access.op == Op::kFetchAdd ? moved : kNone),
                  "has the wrong types");
  }

  Fault CheckUniformity(Value value, const Instruction& instruction) {
    const Op op = instruction.op;
    uniform_[value] = op != Op::kThread && op != Op::kFetchAdd &&
                      op != Op::kVariable &&
                      absl::c_all_of(instruction.operands, [&](Value operand) {
                        return operand == kNoValue || uniform_[operand];
                      });
    return Unless(uniform_[value] || (!OpensBlock(op) && op != Op::kCall),
                  "is steered by what may differ between threads");
  }

  const Program& program_;
  const std::vector<Instruction>& code_;
  int passes_;
  std::vector<bool> uniform_;
  std::vector<bool> visible_;
  // The openers of the blocks that are open, outermost first.
  std::vector<Value> open_;
};

}  // namespace

absl::Status Verify(const Program& program, int passes) {
  return Verifier(program, passes).Run();
}

absl::Status Verify(const Entry& entry) {
  const int passes = static_cast<int>(entry.passes.size());
  if (passes == 0 || (passes > 1 && !entry.dispatcher))
    return absl::InternalError(
        "IR: a kernel is one pass, or a dispatcher of several");
  for (const Program& pass : entry.passes) {
    if (pass.threads != entry.threads())
      return absl::InternalError(
          "IR: the passes of a kernel differ in their threads");
    MORPHO_RETURN_IF_ERROR(Verify(pass));
  }
  return entry.dispatcher ? Verify(*entry.dispatcher, passes)
                          : absl::OkStatus();
}

}  // namespace morpho::codegen
