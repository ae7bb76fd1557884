module;

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

module morpho.codegen.printer;

import morpho.plan;

namespace morpho::codegen {
namespace {

// All that differs between the two vendors is in the first branch or the
// second.
constexpr std::string_view kPrelude = R"(typedef unsigned int u32;
typedef unsigned long long u64;
typedef unsigned short u16;
#ifdef __HIP__
#define MORPHO_KERNEL(threads, groups) \
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(threads, threads)))
#define MORPHO_INLINE static inline __attribute__((device, always_inline))
extern __attribute__((shared, aligned(16))) char lds[];
MORPHO_INLINE u32 Thread() { return __builtin_amdgcn_workitem_id_x(); }
MORPHO_INLINE u32 Group() { return __builtin_amdgcn_workgroup_id_x(); }
MORPHO_INLINE void Barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
MORPHO_INLINE float Fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
MORPHO_INLINE double Fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
MORPHO_INLINE float FromHalf(u16 h) { return __builtin_bit_cast(_Float16, h); }
MORPHO_INLINE u16 ToHalf(float x) { return __builtin_bit_cast(u16, (_Float16)x); }
#else
#define MORPHO_KERNEL(threads, groups) extern "C" __global__ __launch_bounds__(threads, groups)
#define MORPHO_INLINE static __device__ __forceinline__
extern __shared__ __align__(16) char lds[];
MORPHO_INLINE u32 Thread() { return threadIdx.x; }
MORPHO_INLINE u32 Group() { return blockIdx.x; }
MORPHO_INLINE void Barrier() { __syncthreads(); }
MORPHO_INLINE float Fma(float a, float b, float c) { return fmaf(a, b, c); }
MORPHO_INLINE double Fma(double a, double b, double c) { return fma(a, b, c); }
MORPHO_INLINE float FromHalf(u16 h) { float x; asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(h)); return x; }
MORPHO_INLINE u16 ToHalf(float x) { u16 h; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(h) : "f"(x)); return h; }
#endif
union Word { u32 bits; float real; };
MORPHO_INLINE float FromBrainHalf(u16 h) { Word w; w.bits = (u32)h << 16; return w.real; }
MORPHO_INLINE u16 ToBrainHalf(float x) {
  Word w; w.real = x;
  return x != x ? 0x7fc0 : (w.bits + 0x7fff + (w.bits >> 16 & 1)) >> 16;
}
template <class T> struct alignas(2 * sizeof(T)) Two { T x, y; };
)";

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
  return storage == plan::Scalar::kBrainHalf ? "BrainHalf" : "";
}

class Printer {
 public:
  Printer(const Program& program, std::string& text)
      : program_(program), text_(text) {}

  void Run(int index) {
    PrintSignature(index);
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
    text_ += "}\n";
  }

 private:
  void PrintSignature(int index) {
    absl::StrAppend(&text_, "\nMORPHO_KERNEL(", program_.threads, ", ",
                    program_.resident_groups, ") void ", KernelName(index),
                    "(");
    for (int space = 0; space < kLds; ++space) {
      absl::StrAppend(&text_, space == 0 ? "" : ", ",
                      space < kOutput ? "const " : "", "char* ",
                      kSpaceNames[space]);
    }
    for (int argument = 0; argument < kArgumentCount; ++argument) {
      absl::StrAppend(
          &text_, ", ",
          TypeName(argument < kInputSign ? Type::kUint64 : program_.real), " ",
          kArgumentNames[argument]);
    }
    for (int table = 0; table < std::ssize(program_.tables); ++table) {
      absl::StrAppend(&text_, ", const char* __restrict__ table", table);
    }
    text_ += ") {\n";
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

  std::string StoredType(const Instruction& access) const {
    const std::string_view scalar =
        !Conversion(access.storage).empty()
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
    const bool always = condition_ == kNoValue;
    std::string& block = always ? text_ : pending_;
    const std::string_view indent = always ? "  " : "    ";
    if (access.op == Op::kStore) {
      absl::StrAppend(&block, indent, "*(", type, "*)(", place, ") = {",
                      Stored(access, kFirstStored));
      if (access.width == 2) {
        absl::StrAppend(&block, ", ", Stored(access, kSecondStored));
      }
      block += "};\n";
      return;
    }
    if (!always) {
      absl::StrAppend(&text_, "  ", type, " v", value, " = {};\n");
      pending_loads_.push_back(value);
    }
    absl::StrAppend(&block, indent, always ? type + " v" : "v", value,
                    " = *(const ", type, "*)(", place, ");\n");
  }

  std::string Stored(const Instruction& store, MemoryOperand operand) const {
    const std::string_view conversion = Conversion(store.storage);
    const std::string name = Name(store.operands[operand]);
    return conversion.empty() ? name
                              : absl::StrCat("To", conversion, "(", name, ")");
  }

  std::string Loaded(Value load, std::string_view member) const {
    const Instruction& instruction = program_.instructions[load];
    const std::string_view conversion = Conversion(instruction.storage);
    const std::string name =
        absl::StrCat("v", load, instruction.width == 2 ? member : "");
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
        return "Group()";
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

std::string Print(std::span<const Program> programs) {
  std::string text(kPrelude);
  for (int index = 0; index < std::ssize(programs); ++index) {
    Printer(programs[index], text).Run(index);
  }
  return text;
}

std::string KernelName(int index) { return absl::StrCat("morpho_pass", index); }

}  // namespace morpho::codegen
