module;

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

module morpho.codegen.print.statements;

namespace morpho::codegen {
namespace {

using Role = Parameter::Role;

// What the offset within one of AMD's global accesses reaches.
constexpr int64_t kNearBytes = 4096;

std::string_view TypeName(Type type) {
  constexpr std::string_view kNames[] = {"void",  "bool",   "u32", "u64",
                                         "float", "double", "Pair"};
  return kNames[static_cast<int>(type)];
}

// The suffix of the functions that convert from and to `storage`, if any do.
std::string_view Conversion(plan::Scalar storage) {
  if (storage == plan::Scalar::kHalf) return "Half";
  return storage == plan::Scalar::kBFloat16 ? "BFloat16" : "";
}

// `expression`, which is a `from`, as a `to`.
std::string Cast(std::string_view to, std::string_view from,
                 const std::string& expression) {
  return to == from ? expression : absl::StrCat("(", to, ")", expression);
}

// Whether `instruction` costs nothing, and so is printed where it is used.
bool IsInline(const Instruction& instruction) {
  return instruction.op == Op::kNegate || instruction.op == Op::kLane ||
         (instruction.op == Op::kPair && instruction.immediate == 0);
}

// The numbers of one element of `access`.
int ElementWidth(const Instruction& access) {
  return access.width / (access.widened ? 2 : 1);
}

// For a sine, the cosine of the same angle in the same block, and the other way
// round; kNoValue for the rest. The two share the reduction of their argument,
// which is most of their code.
std::vector<Value> ComplementsOf(const Program& program) {
  std::vector<Value> complements(program.instructions.size(), kNoValue);
  std::map<Value, Value> by_angle;
  for (Value value = 0; value < std::ssize(complements); ++value) {
    const Instruction& instruction = program.instructions[value];
    if (OpensBlock(instruction.op) || ClosesBlock(instruction.op))
      by_angle.clear();
    const auto function = static_cast<Function>(instruction.immediate);
    if (instruction.op != Op::kFunction ||
        (function != Function::kSin && function != Function::kCos))
      continue;
    const Value first =
        by_angle.try_emplace(instruction.operands[0], value).first->second;
    if (program.instructions[first].immediate == instruction.immediate)
      continue;
    complements[first] = value;
    complements[value] = first;
  }
  return complements;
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
      if (instruction.op == Op::kConstant || instruction.op == Op::kNext)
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
      if (IsInline(instruction)) continue;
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

  // The load that `value` is a number of, and which; or itself and 0.
  std::pair<Value, int> SourceOf(Value value) const {
    int part = 0;
    for (; program_.instructions[value].op == Op::kNext; ++part)
      value = program_.instructions[value].operands[0];
    return {value, part};
  }

  // Accesses under one condition wait to be printed as one block, so that they
  // cost one branch. Arithmetic may overtake them unless it needs their result.
  bool NeedsPending(const Instruction& instruction) const {
    return absl::c_any_of(instruction.operands, [&](Value operand) {
      return operand != kNoValue &&
             absl::c_binary_search(pending_loads_, SourceOf(operand).first);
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

  // Whether `access` loads two short floats, which then stay in one register.
  bool LoadsWord(const Instruction& access) const {
    return access.op == Op::kLoad && ElementWidth(access) == 2 &&
           !Conversion(access.storage).empty() &&
           CallbackOf(program_, access) == plan::Callback::kNone;
  }

  // The type of one number that `access` moves, as it lies in memory.
  std::string_view ScalarType(const Instruction& access) const {
    // In the order of plan::Scalar.
    constexpr std::string_view kNames[] = {
        "u16", "u16", "float", "double", "signed char", "short", "u32",
        "u64", "u8",  "u16",   "u32",    "u64",         "u8"};
    const Type moved = MovedType(program_, access);
    return (moved == Type::kUint32 && !plan::IsIntegral(access.storage)) ||
                   CallbackOf(program_, access) == plan::Callback::kSource
               ? TypeName(moved)
               : kNames[static_cast<int>(access.storage)];
  }

  std::string StoredType(const Instruction& access) const {
    return access.widened ? absl::StrCat("Wide<", ElementType(access), ">")
                          : ElementType(access);
  }

  std::string ElementType(const Instruction& access) const {
    if (LoadsWord(access)) return "u32";
    const std::string_view scalar = ScalarType(access);
    return ElementWidth(access) == 2 ? absl::StrCat("Two<", scalar, ">")
                                     : std::string(scalar);
  }

  // The address of `access`, with what a workgroup shares first.
  std::string PlaceOf(const Instruction& access) const {
    std::string place = SpaceName(access.space);
    const auto add = [&](MemoryOperand offset) {
      if (access.operands[offset] != kNoValue)
        absl::StrAppend(&place, " + ", Name(access.operands[offset]));
    };
    const int64_t far =
        access.space == kLds ? 0 : access.immediate / kNearBytes * kNearBytes;
    add(kWideOffset);
    if (far != 0) absl::StrAppend(&place, " + Far(", far, ")");
    add(kNarrowOffset);
    if (access.immediate != far)
      absl::StrAppend(&place, " + ", access.immediate - far);
    return place;
  }

  // The expression that makes `access`.
  std::string Move(const Instruction& access) const {
    const std::string place = PlaceOf(access);
    if (access.op == Op::kPrefetch)
      return absl::StrCat("Prefetch(", place, ")");
    const bool loads = access.op == Op::kLoad;
    const std::string numbers =
        loads ? "" : Stored(access, kFirstStored, access.width);
    if (access.space == kCounters) {
      return absl::StrCat(access.op == Op::kFetchAdd  ? "FetchAdd"
                          : access.op == Op::kRelease ? "Release"
                                                      : "Await",
                          "((u32*)(", place, "), ", numbers, ")");
    }
    if (access.op == Op::kAtomicAdd || access.op == Op::kAtomicMax)
      return absl::StrCat(
          access.op == Op::kAtomicAdd ? "AtomicAdd" : "AtomicMax", "((",
          ScalarType(access), "*)(", place, "), ", numbers, ")");
    if (CallbackOf(program_, access) != plan::Callback::kNone)
      return Callback(access, numbers);
    const std::string type = StoredType(access);
    // In LDS it has its full alignment, which the hardware needs there.
    if (access.widened) {
      return absl::StrCat(loads ? "WideIn<" : "WideOut<", type, ", ",
                          access.width * plan::Bytes(access.storage) /
                              (access.space == kLds ? 1 : 2),
                          ", ", access.streaming, ">(", place,
                          loads ? "" : ", ", numbers, ")");
    }
    if (has_pairs_ && loads && access.space == kLds && type == "float")
      return absl::StrCat("LoadLane(", place, ")");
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

  // The `count` numbers from `operand` on.
  std::string Stored(const Instruction& store, int operand, int count) const {
    if (count > 1)
      return absl::StrCat("{", Stored(store, operand, count / 2), ", ",
                          Stored(store, operand + count / 2, count / 2), "}");
    const std::string_view conversion = ConversionOf(store);
    const std::string name = Name(store.operands[operand]);
    if (!conversion.empty())
      return absl::StrCat("To", conversion, "(", name, ")");
    return Cast(ScalarType(store), TypeName(MovedType(program_, store)), name);
  }

  std::string Loaded(Value load, int part) const {
    const Instruction& instruction = program_.instructions[load];
    const int width = ElementWidth(instruction);
    std::string name = absl::StrCat("v", load);
    if (instruction.widened) name += part < width ? ".low" : ".high";
    if (LoadsWord(instruction)) {
      name += part % 2 == 0 ? "" : " >> 16";
    } else if (width == 2) {
      name += part % 2 == 0 ? ".x" : ".y";
    }
    const std::string_view conversion = ConversionOf(instruction);
    const std::string_view type = TypeName(instruction.type);
    return conversion.empty()
               ? Cast(type, ScalarType(instruction), name)
               : Cast(type, "float",
                      absl::StrCat("From", conversion, "(", name, ")"));
  }

  std::string Name(Value value) const {
    const Instruction& instruction = program_.instructions[value];
    if (instruction.op == Op::kLoad || instruction.op == Op::kNext) {
      const auto [load, part] = SourceOf(value);
      return Loaded(load, part);
    }
    if (IsInline(instruction)) {
      const std::string first = Name(instruction.operands[0]);
      if (instruction.op == Op::kNegate) return absl::StrCat("(- ", first, ")");
      return instruction.op == Op::kLane
                 ? first + (instruction.immediate == 0 ? ".x" : ".y")
                 : absl::StrCat("Pair{", first, ", ",
                                Name(instruction.operands[1]), "}");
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

  // What an assignment makes the result of `conversion`.
  std::string Converted(const Instruction& conversion) const {
    const Value source = conversion.operands[0];
    if (const std::string_view name = Conversion(conversion.storage);
        !name.empty())
      return absl::StrCat("From", name, "(To", name, "(", Name(source), "))");
    if (!plan::IsIntegral(conversion.storage)) return Name(source);
    const Type from = program_.instructions[source].type;
    const Type integer = IsReal(from) ? conversion.type : from;
    return (integer == Type::kUint64 ? "(long long)" : "(int)") + Name(source);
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
      case Op::kNumber:
        return define(
            NameOf({Role::kNumber, static_cast<int>(instruction.immediate)}));
      case Op::kAdd:
        return infix("+");
      case Op::kSubtract:
        return infix("-");
      case Op::kMultiply:
        return infix("*");
      case Op::kMultiplyAdd:
        return define("Fma(", operand(0), ", ", operand(1), ", ", operand(2),
                      ")");
      case Op::kPair:
        return define("Together(", operand(0), ", ", operand(1), ")");
      case Op::kHypotenuse:
        return define("Hypotenuse(", operand(0), ", ", operand(1), ")");
      case Op::kFunction:
        if (const Value other = complements_[value]; other != kNoValue) {
          const std::string both = absl::StrCat("w", std::min(value, other));
          return (value < other ? absl::StrCat("auto ", both, " = Cis(",
                                               operand(0), "); ")
                                : "") +
                 define(both, instruction.immediate ==
                                      static_cast<int>(Function::kCos)
                                  ? ".x"
                                  : ".y");
        }
        return define(
            "MORPHO_", instruction.type == Type::kFloat ? "F32(" : "F64(",
            kFunctionNames[instruction.immediate], ")(", operand(0),
            instruction.operands[1] == kNoValue ? "" : ", " + operand(1), ")");
      case Op::kFromBits:
        return define("FromBits(", operand(0), ")");
      case Op::kBitCast:
        return define("BitCast<", TypeName(instruction.type), ">(", operand(0),
                      ")");
      case Op::kEqual:
        return infix("==");
      case Op::kDivide: {
        // A root and a division, each rounded exactly, take thrice as long.
        const Instruction& divisor =
            program_.instructions[instruction.operands[1]];
        if (divisor.op != Op::kHypotenuse || divisor.type != Type::kFloat)
          return infix("/");
        return define("OverHypotenuse(", operand(0), ", ",
                      Name(divisor.operands[0]), ", ",
                      Name(divisor.operands[1]), ")");
      }
      case Op::kRemainder:
        return infix("%");
      case Op::kXor:
        return infix("^");
      case Op::kShift:
        return infix(">>");
      case Op::kShiftLeft:
        return infix("<<");
      case Op::kLess:
        return infix("<");
      case Op::kAnd:
        return infix("&");
      case Op::kOr:
        return infix("|");
      case Op::kSelect:
        return define(operand(0), " ? ", operand(1), " : ", operand(2));
      case Op::kConvert:
        return define(Converted(instruction));
      case Op::kVariable:
      case Op::kRead:
        return define(operand(0));
      case Op::kAssign:
        return absl::StrCat(operand(0), " = ", operand(1), ";");
      case Op::kBarrier:
        return instruction.space == kLds ? "LdsBarrier();" : "Barrier();";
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
                           {operand(1), operand(2)}, operand(3));
      // Run() prints these in other ways.
      case Op::kConstant:
      case Op::kNegate:
      case Op::kLane:
      case Op::kNext:
      case Op::kLoad:
      case Op::kStore:
      case Op::kPrefetch:
      case Op::kFetchAdd:
      case Op::kRelease:
      case Op::kAwait:
      case Op::kAtomicAdd:
      case Op::kAtomicMax:
        break;
    }
    return "#error an unknown operation";
  }

  const Program& program_;
  const std::vector<Value> complements_ = ComplementsOf(program_);
  std::string& text_;
  const CallPrinter& print_call_;
  const bool has_pairs_ = std::ranges::count(program_.instructions, Type::kPair,
                                             &Instruction::type) > 0;
  std::string indent_ = "  ";
  Value condition_ = kNoValue;
  std::string pending_;
  std::vector<Value> pending_loads_;
};

}  // namespace

std::string NameOf(const Parameter& parameter) {
  if (parameter.role == Role::kArgument)
    return std::string(ArgumentName(parameter.index));
  if (parameter.role == Role::kNumber)
    return absl::StrCat("number", parameter.index);
  constexpr const char* kEndings[] = {"",        "",      "",
                                      "_origin", "_user", "_function"};
  return SpaceName(parameter.index) +
         kEndings[static_cast<int>(parameter.role)];
}

std::string_view TypeName(const Parameter& parameter, Type real) {
  if (parameter.role == Role::kArgument)
    return TypeName(TypeOf(static_cast<Argument>(parameter.index), real));
  if (parameter.role == Role::kNumber) return TypeName(Type::kUint64);
  if (parameter.role != Role::kSpace)
    return parameter.role == Role::kOrigin ? "char*" : "void*";
  if (parameter.written) return "char* __restrict__";
  return parameter.index >= kFirstTable ? "const char* __restrict__"
         : parameter.index < kOutput    ? "const char*"
                                        : "char*";
}

void AppendStatements(const Program& program, std::string& text,
                      const CallPrinter& print_call) {
  Printer(program, text, print_call).Run();
}

}  // namespace morpho::codegen
