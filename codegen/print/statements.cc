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

import morpho.plan.problem;

namespace morpho::codegen {
namespace {

constexpr std::string_view kSpaceNames[] = {
    "input", "input_imaginary", "output", "output_imaginary", "lds"};
constexpr std::string_view kArgumentNames[] = {
    "first_group", "line_count", "input_distance", "output_distance",
    "input_sign",  "real_scale", "imaginary_scale"};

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
  Printer(const Program& program, std::string& text)
      : program_(program), text_(text) {}

  void Run() {
    ReserveForCallee();
    for (Value value = 0; value < std::ssize(program_.instructions); ++value) {
      const Instruction& instruction = program_.instructions[value];
      if (instruction.op == Op::kConstant || instruction.op == Op::kSecond) {
        continue;
      }
      const bool access = IsAccess(instruction);
      if (instruction.op == Op::kBarrier || NeedsPending(instruction) ||
          (access && instruction.operands[kCondition] != condition_)) {
        Flush();
      }
      if (access) {
        PrintAccess(value, instruction);
      } else if (instruction.op == Op::kBarrier) {
        text_ += "  Barrier();\n";
      } else {
        absl::StrAppend(&text_, "  ", TypeName(instruction.type), " v", value,
                        " = ", Expression(instruction), ";\n");
      }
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
      absl::StrAppend(&text_, "  if (", Name(condition_), ") {\n", pending_,
                      "  }\n");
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
  std::string Call(const Instruction& access, std::string_view numbers) const {
    const std::string_view side = kSpaceNames[access.space];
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
        : !ConversionOf(access).empty()
            ? "u16"
            : TypeName(access.op == Op::kLoad ? access.type : program_.real);
    return access.width == 2 ? absl::StrCat("Two<", scalar, ">")
                             : std::string(scalar);
  }

  void PrintAccess(Value value, const Instruction& access) {
    const std::string type = StoredType(access);
    std::string place = access.space >= kFirstTable
                            ? absl::StrCat("table", access.space - kFirstTable)
                            : std::string(kSpaceNames[access.space]);
    for (const int offset : {kWideOffset, kNarrowOffset}) {
      if (access.operands[offset] != kNoValue) {
        absl::StrAppend(&place, " + ", Name(access.operands[offset]));
      }
    }
    if (access.immediate != 0) absl::StrAppend(&place, " + ", access.immediate);

    condition_ = access.operands[kCondition];
    const bool called = CallbackOf(program_, access) != plan::Callback::kNone;
    const bool always = condition_ == kNoValue;
    std::string& block = always ? text_ : pending_;
    const std::string_view indent = always ? "  " : "    ";
    const std::string streamed = absl::StrCat(
        "<", type, ", u", 8 * access.width * plan::Bytes(access.storage), ">(",
        place);
    if (access.op == Op::kStore) {
      std::string numbers = Stored(access, kFirstStored);
      if (access.width == 2) {
        numbers = absl::StrCat("{", numbers, ", ",
                               Stored(access, kSecondStored), "}");
      }
      absl::StrAppend(
          &block, indent,
          called ? Call(access, numbers)
          : access.streaming
              ? absl::StrCat("StreamOut", streamed, ", ", numbers, ")")
              : absl::StrCat("*(", type, "*)(", place, ") = ", numbers),
          ";\n");
      return;
    }
    if (!always) {
      absl::StrAppend(&text_, "  ", type, " v", value, " = {};\n");
      pending_loads_.push_back(value);
    }
    absl::StrAppend(&block, indent, always ? type + " v" : "v", value, " = ",
                    called ? Call(access, "")
                    : access.streaming
                        ? absl::StrCat("StreamIn", streamed, ")")
                        : absl::StrCat("*(const ", type, "*)(", place, ")"),
                    ";\n");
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

  std::string Expression(const Instruction& instruction) const {
    const auto operand = [&](int index) {
      return Name(instruction.operands[index]);
    };
    const auto infix = [&](std::string_view symbol) {
      return absl::StrCat(operand(0), " ", symbol, " ", operand(1));
    };
    switch (instruction.op) {
      case Op::kThread:
        return "Thread()";
      case Op::kGroup:
        return "group";
      case Op::kArgument:
        return std::string(kArgumentNames[instruction.immediate]);
      case Op::kAdd:
        return infix("+");
      case Op::kSubtract:
        return infix("-");
      case Op::kMultiply:
        return infix("*");
      case Op::kMultiplyAdd:
        return absl::StrCat("Fma(", operand(0), ", ", operand(1), ", ",
                            operand(2), ")");
      case Op::kNegate:
        return absl::StrCat("-", operand(0));
      case Op::kHypotenuse:
        return absl::StrCat("Hypotenuse(", operand(0), ", ", operand(1), ")");
      case Op::kDivide:
        return infix("/");
      case Op::kXor:
        return infix("^");
      case Op::kLess:
        return infix("<");
      case Op::kAnd:
        return infix("&");
      case Op::kOr:
        return infix("|");
      case Op::kSelect:
        return absl::StrCat(infix("?"), " : ", operand(2));
      default:
        return operand(0);
    }
  }

  const Program& program_;
  std::string& text_;
  Value condition_ = kNoValue;
  std::string pending_;
  std::vector<Value> pending_loads_;
};

}  // namespace

std::vector<Parameter> ParametersOf(const Program& program) {
  std::vector<Parameter> parameters;
  const auto add = [&](std::string_view type, std::string_view name) {
    parameters.push_back({std::string(type), std::string(name)});
  };
  for (int space = 0; space < kLds; ++space) {
    add(space < kOutput ? "const char*" : "char*", kSpaceNames[space]);
  }
  for (int argument = 0; argument < kArgumentCount; ++argument) {
    add(TypeName(argument < kInputSign ? Type::kUint64 : program.real),
        kArgumentNames[argument]);
  }
  for (int table = 0; table < std::ssize(program.tables); ++table) {
    add("const char* __restrict__", absl::StrCat("table", table));
  }
  for (const Space space : {kInput, kOutput}) {
    if (program.callbacks[SideOf(space)] == plan::Callback::kNone) continue;
    add("char*", absl::StrCat(kSpaceNames[space], "_origin"));
    add("void*", absl::StrCat(kSpaceNames[space], "_user"));
    add("void*", absl::StrCat(kSpaceNames[space], "_function"));
  }
  return parameters;
}

void AppendStatements(const Program& program, std::string& text) {
  Printer(program, text).Run();
}

}  // namespace morpho::codegen
