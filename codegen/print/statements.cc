module;

#include <bit>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

module morpho.codegen.print.statements;

namespace morpho::codegen {
namespace {

using Role = Parameter::Role;

std::string_view TypeName(Type type) {
  constexpr std::string_view kNames[] = {"void", "bool",  "u32",
                                         "u64",  "float", "double"};
  return kNames[static_cast<int>(type)];
}

// The suffix of the functions that convert from and to `storage`, if any do.
std::string_view Conversion(plan::Scalar storage) {
  if (storage == plan::Scalar::kHalf) return "Half";
  return storage == plan::Scalar::kBFloat16 ? "BFloat16" : "";
}

bool IsInteger(plan::Scalar storage) {
  return storage == plan::Scalar::kInt8 || storage == plan::Scalar::kInt16;
}

class Printer {
 public:
  Printer(const Program& program, std::string& text,
          const CallPrinter& print_call)
      : program_(program), text_(text), print_call_(print_call) {}

  void Run() {
    ReserveForCallee();
    for (Value value = 0; value < std::ssize(program_.instructions); ++value) {
      const Instruction& instruction = program_.instructions[value];
      if (instruction.op == Op::kConstant || instruction.op == Op::kSecond)
        continue;
      const bool access = IsAccess(instruction);
      const bool effect =
          instruction.type == Type::kNone || instruction.op == Op::kLoop;
      if (NeedsPending(instruction) ||
          (access ? instruction.operands[kCondition] != condition_ : effect))
        Flush();
      if (access) {
        PrintAccess(value, instruction);
        continue;
      }
      if (ClosesBlock(instruction.op)) indent_.resize(indent_.size() - 2);
      absl::StrAppend(&text_, indent_, Statement(value, instruction), "\n");
      if (OpensBlock(instruction.op)) indent_ += "  ";
    }
    Flush();
  }

 private:
  // The compiler sizes a kernel from its own module, unless a statement names
  // the last registers.
  void ReserveForCallee() {
    if (program_.callee_registers == 0) return;
    absl::StrAppend(&text_, R"(  asm volatile("" ::: "s101", "v)",
                    program_.callee_registers - 1);
    if (program_.callee_accumulators > 0)
      absl::StrAppend(&text_, R"(", "a)", program_.callee_accumulators - 1);
    text_ += "\");\n";
  }

  // Accesses under one condition wait to be printed as one block, so that they
  // cost one branch. Arithmetic may overtake them unless it needs their result.
  bool NeedsPending(const Instruction& instruction) const {
    return absl::c_any_of(instruction.operands, [&](Value operand) {
      if (operand == kNoValue) return false;
      const Instruction& source = program_.instructions[operand];
      return absl::c_binary_search(pending_loads_, source.op == Op::kSecond
                                                       ? source.operands[0]
                                                       : operand);
    });
  }

  void Flush() {
    if (!pending_.empty()) {
      absl::StrAppend(&text_, indent_, "if (", Name(condition_), ") {\n",
                      pending_, indent_, "}\n");
    }
    pending_.clear();
    pending_loads_.clear();
  }

  // A callback in source form deals in the computing precision.
  std::string_view ConversionOf(const Instruction& access) const {
    return CallbackOf(program_, access) == plan::Callback::kSource
               ? ""
               : Conversion(access.storage);
  }

  // The call that stands for `access`, which stores `numbers` or loads.
  std::string Callback(const Instruction& access,
                       std::string_view numbers) const {
    const std::string side = SpaceName(access.space);
    const std::string type = StoredType(access);
    const bool stores = access.op == Op::kStore;
    const int shift =
        std::countr_zero<unsigned>(access.width * plan::Bytes(access.storage));
    const auto part = [&](MemoryOperand operand) {
      return access.operands[operand] == kNoValue
                 ? "0"
                 : Name(access.operands[operand]);
    };
    const std::string arguments = absl::StrFormat(
        "%1$s_origin, ((long long)(%1$s - %1$s_origin + %2$s) >> %4$d) + (%3$s "
        ">> %4$d) + %5$d, %6$s%1$s_user",
        side, part(kWideOffset), part(kNarrowOffset), shift,
        access.immediate >> shift, stores ? absl::StrCat(numbers, ", ") : "");
    if (CallbackOf(program_, access) == plan::Callback::kSource) {
      return absl::StrCat(side, "_callback(", arguments, ")");
    }
    return absl::StrCat("((", stores ? "void" : type, " (*)(void*, u64, ",
                        stores ? type + ", " : "", "void*, void*))", side,
                        "_function)(", arguments, ", 0)");
  }

  std::string StoredType(const Instruction& access) const {
    const std::string_view scalar =
        IsInteger(access.storage)
            ? (access.storage == plan::Scalar::kInt8 ? "signed char" : "short")
        : !ConversionOf(access).empty() ? "u16"
                                        : TypeName(MovedType(program_, access));
    return access.width == 2 ? absl::StrCat("Two<", scalar, ">")
                             : std::string(scalar);
  }

  // The expression that makes `access`.
  std::string Move(const Instruction& access) const {
    std::string place = SpaceName(access.space);
    for (const int offset : {kWideOffset, kNarrowOffset}) {
      if (access.operands[offset] != kNoValue)
        absl::StrAppend(&place, " + ", Name(access.operands[offset]));
    }
    if (access.immediate != 0) absl::StrAppend(&place, " + ", access.immediate);
    const bool loads = access.op == Op::kLoad;
    std::string numbers = loads ? "" : Stored(access, kFirstStored);
    if (!loads && access.width == 2)
      numbers =
          absl::StrCat("{", numbers, ", ", Stored(access, kSecondStored), "}");
    if (access.space == kCounters) {
      return absl::StrCat(access.op == Op::kFetchAdd  ? "FetchAdd"
                          : access.op == Op::kRelease ? "Release"
                                                      : "Await",
                          "((u32*)(", place, "), ", numbers, ")");
    }
    if (CallbackOf(program_, access) != plan::Callback::kNone)
      return Callback(access, numbers);
    const std::string type = StoredType(access);
    if (access.streaming) {
      return absl::StrCat(loads ? "StreamIn<" : "StreamOut<", type, ", u",
                          8 * access.width * plan::Bytes(access.storage), ">(",
                          place, loads ? "" : ", ", numbers, ")");
    }
    return absl::StrCat(loads ? "*(const " : "*(", type, "*)(", place,
                        loads ? ")" : ") = ", numbers);
  }

  void PrintAccess(Value value, const Instruction& access) {
    condition_ = access.operands[kCondition];
    const bool always = condition_ == kNoValue;
    std::string result;
    if (access.type != Type::kNone) {
      const std::string declaration =
          absl::StrCat(StoredType(access), " v", value, " = ");
      result = always ? declaration : absl::StrCat("v", value, " = ");
      if (!always) {
        absl::StrAppend(&text_, indent_, declaration, "{};\n");
        pending_loads_.push_back(value);
      }
    }
    absl::StrAppend(always ? &text_ : &pending_, indent_, always ? "" : "  ",
                    result, Move(access), ";\n");
  }

  std::string Stored(const Instruction& store, MemoryOperand operand) const {
    const std::string_view conversion = ConversionOf(store);
    const std::string name = Name(store.operands[operand]);
    return conversion.empty() ? name
                              : absl::StrCat("To", conversion, "(", name, ")");
  }

  std::string Loaded(Value load, std::string_view member) const {
    const Instruction& instruction = program_.instructions[load];
    const std::string_view conversion = ConversionOf(instruction);
    const std::string name =
        absl::StrCat("v", load, instruction.width == 2 ? member : "");
    if (IsInteger(instruction.storage))
      return absl::StrCat("(", TypeName(instruction.type), ")", name);
    return conversion.empty()
               ? name
               : absl::StrCat("From", conversion, "(", name, ")");
  }

  std::string Name(Value value) const {
    const Instruction& instruction = program_.instructions[value];
    if (instruction.op == Op::kLoad) return Loaded(value, ".x");
    if (instruction.op == Op::kSecond) {
      return Loaded(instruction.operands[0], ".y");
    }
    if (instruction.op != Op::kConstant) return absl::StrCat("v", value);
    const auto real = std::bit_cast<double>(instruction.immediate);
    const auto integer = static_cast<uint64_t>(instruction.immediate);
    switch (instruction.type) {
      case Type::kFloat:
        return absl::StrFormat("%#.9gf", real);
      case Type::kDouble:
        return absl::StrFormat("%#.17g", real);
      default:
        return absl::StrCat(integer,
                            instruction.type == Type::kUint64 ? "ull" : "u");
    }
  }

  std::string Statement(Value value, const Instruction& instruction) const {
    const auto operand = [&](int index) {
      return Name(instruction.operands[index]);
    };
    const auto define = [&](const auto&... expression) {
      return absl::StrCat(TypeName(instruction.type), " v", value, " = ",
                          expression..., ";");
    };
    const auto infix = [&](std::string_view symbol) {
      return define(operand(0), " ", symbol, " ", operand(1));
    };
    switch (instruction.op) {
      case Op::kThread:
        return define("Thread()");
      case Op::kGroup:
        return define("group");
      case Op::kArgument:
        return define(ArgumentName(static_cast<int>(instruction.immediate)));
      case Op::kAdd:
        return infix("+");
      case Op::kSubtract:
        return infix("-");
      case Op::kMultiply:
        return infix("*");
      case Op::kMultiplyAdd:
        return define("Fma(", operand(0), ", ", operand(1), ", ", operand(2),
                      ")");
      case Op::kNegate:
        return define("-", operand(0));
      case Op::kHypotenuse:
        return define("Hypotenuse(", operand(0), ", ", operand(1), ")");
      case Op::kDivide:
        return infix("/");
      case Op::kRemainder:
        return infix("%");
      case Op::kXor:
        return infix("^");
      case Op::kLess:
        return infix("<");
      case Op::kAnd:
        return infix("&");
      case Op::kOr:
        return infix("|");
      case Op::kSelect:
        return define(operand(0), " ? ", operand(1), " : ", operand(2));
      case Op::kConvert:
      case Op::kVariable:
      case Op::kRead:
        return define(operand(0));
      case Op::kAssign:
        return absl::StrCat(operand(0), " = ", operand(1), ";");
      case Op::kBarrier:
        return "Barrier();";
      case Op::kIf:
        return absl::StrCat("if (", operand(0), ") {");
      case Op::kElse:
        return "} else {";
      case Op::kLoop:
        return absl::StrFormat("for (%1$s v%2$d = 0; v%2$d < %3$s; ++v%2$d) {",
                               TypeName(instruction.type), value, operand(0));
      case Op::kEnd:
        return "}";
      case Op::kCall:
        return print_call_(static_cast<int>(instruction.immediate), operand(0),
                           {operand(1), operand(2)});
      // Run() prints these in other ways.
      case Op::kConstant:
      case Op::kSecond:
      case Op::kLoad:
      case Op::kStore:
      case Op::kFetchAdd:
      case Op::kRelease:
      case Op::kAwait:
        break;
    }
    return "#error an unknown operation";
  }

  const Program& program_;
  std::string& text_;
  const CallPrinter& print_call_;
  std::string indent_ = "  ";
  Value condition_ = kNoValue;
  std::string pending_;
  std::vector<Value> pending_loads_;
};

}  // namespace

std::string NameOf(const Parameter& parameter) {
  if (parameter.role == Role::kArgument)
    return std::string(ArgumentName(parameter.index));
  constexpr const char* kEndings[] = {"", "", "_origin", "_user", "_function"};
  return SpaceName(parameter.index) +
         kEndings[static_cast<int>(parameter.role)];
}

std::string_view TypeName(const Parameter& parameter, Type real) {
  if (parameter.role == Role::kArgument)
    return TypeName(TypeOf(static_cast<Argument>(parameter.index), real));
  if (parameter.role != Role::kSpace)
    return parameter.role == Role::kOrigin ? "char*" : "void*";
  return parameter.index >= kFirstTable ? "const char* __restrict__"
         : parameter.index < kOutput    ? "const char*"
                                        : "char*";
}

void AppendStatements(const Program& program, std::string& text,
                      const CallPrinter& print_call) {
  Printer(program, text, print_call).Run();
}

}  // namespace morpho::codegen
