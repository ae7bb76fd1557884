module;

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <iterator>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.runtime.sim.interpreter;

import morpho.plan;
import morpho.runtime.sim.checked_lds;
import morpho.runtime.sim.host_callbacks;
import morpho.runtime.sim.scalars;

namespace morpho::runtime {
namespace {

using codegen::Instruction;
using codegen::kNoValue;
using codegen::Op;
using codegen::Type;
using codegen::Value;

// One lane's value: an integer, or the bits of a double.
using Cell = uint64_t;

double Real(Cell cell) { return std::bit_cast<double>(cell); }
Cell Bits(double real) { return std::bit_cast<Cell>(real); }

// Gives each value a row of cells, and reuses the row once the value is dead.
// The second number of a load goes straight to the row of its kSecond.
class Rows {
 public:
  explicit Rows(const codegen::Program& program)
      : row_(program.instructions.size()),
        second_(program.instructions.size(), kNoValue) {
    const std::vector<Instruction>& code = program.instructions;
    std::vector<Value> last_use(code.size(), kNoValue);
    for (Value value = 0; value < std::ssize(code); ++value) {
      if (code[value].op == Op::kSecond)
        second_[code[value].operands[0]] = value;
      for (const Value operand : code[value].operands) {
        if (operand != kNoValue) last_use[operand] = value;
      }
    }
    std::vector<int> unused;
    int count = 0;
    const auto take = [&](Value value) {
      if (unused.empty()) unused.push_back(count++);
      row_[value] = unused.back();
      unused.pop_back();
    };
    for (Value value = 0; value < std::ssize(code); ++value) {
      if (code[value].op != Op::kSecond && code[value].type != Type::kNone) {
        take(value);
      }
      if (second_[value] != kNoValue) take(second_[value]);
      for (const Value operand : code[value].operands) {
        if (operand == kNoValue || last_use[operand] != value) continue;
        unused.push_back(row_[operand]);
        last_use[operand] = kNoValue;
      }
    }
    lanes_ = program.threads;
    cells_.resize(static_cast<size_t>(count) * lanes_);
  }

  // Null for kNoValue.
  Cell* operator[](Value value) {
    return value == kNoValue ? nullptr : cells_.data() + row_[value] * lanes_;
  }
  Cell* SecondOf(Value load) { return (*this)[second_[load]]; }

 private:
  std::vector<int> row_;
  std::vector<Value> second_;
  size_t lanes_ = 0;
  std::vector<Cell> cells_;
};

class Machine {
 public:
  Machine(const codegen::Program& program, const Observer& observer)
      : program_(program),
        observer_(observer),
        rows_(program),
        lds_(program.lds_bytes),
        offsets_(program.threads) {}

  absl::Status RunGroup(const PassArguments& arguments, int64_t group) {
    arguments_ = &arguments;
    group_ = group;
    lds_.Clear();
    for (Value value = 0; value < std::ssize(program_.instructions); ++value) {
      const Instruction& instruction = program_.instructions[value];
      if (codegen::IsAccess(instruction)) {
        MORPHO_RETURN_IF_ERROR(Move(value, instruction));
      } else if (instruction.op == Op::kBarrier) {
        lds_.Barrier();
      } else if (instruction.op != Op::kSecond) {
        Compute(value, instruction);
      }
    }
    return absl::OkStatus();
  }

 private:
  void Compute(Value value, const Instruction& instruction) {
    Cell* const out = rows_[value];
    const Cell* const a = rows_[instruction.operands[0]];
    const Cell* const b = rows_[instruction.operands[1]];
    const Cell* const c = rows_[instruction.operands[2]];
    const int lanes = program_.threads;
    const Type type = instruction.type;
    const auto integers = [&](auto lane_value) {
      const Cell mask = type == Type::kUint32 ? UINT32_MAX : UINT64_MAX;
      for (int i = 0; i < lanes; ++i) out[i] = lane_value(i) & mask;
    };
    // A float's operation is exact enough in double to round just once more.
    const auto reals = [&](auto lane_value) {
      if (type == Type::kFloat) {
        for (int i = 0; i < lanes; ++i) {
          out[i] = Bits(static_cast<float>(lane_value(i)));
        }
      } else {
        for (int i = 0; i < lanes; ++i) out[i] = Bits(lane_value(i));
      }
    };
    const auto arithmetic = [&](auto operation) {
      if (type != program_.real) {
        return integers([&](int i) { return operation(a[i], b[i]); });
      }
      reals([&](int i) { return operation(Real(a[i]), Real(b[i])); });
    };
    const int64_t immediate = instruction.immediate;
    switch (instruction.op) {
      case Op::kConstant:
        return integers([&](int) { return static_cast<Cell>(immediate); });
      case Op::kThread:
        return integers([&](int i) { return static_cast<Cell>(i); });
      case Op::kGroup:
        return integers([&](int) { return static_cast<Cell>(group_); });
      case Op::kArgument:
        if (immediate < codegen::kInputSign) {
          return integers([&](int) {
            return static_cast<Cell>(arguments_->integers[immediate]);
          });
        }
        return reals([&](int) {
          return arguments_->reals[immediate - codegen::kInputSign];
        });
      case Op::kAdd:
        return arithmetic([](auto x, auto y) { return x + y; });
      case Op::kSubtract:
        return arithmetic([](auto x, auto y) { return x - y; });
      case Op::kMultiply:
        return arithmetic([](auto x, auto y) { return x * y; });
      case Op::kDivide:
        return arithmetic([](auto x, auto y) { return x / y; });
      case Op::kMultiplyAdd:
        if (type == Type::kFloat) {
          return reals(
              [&](int i) { return Real(a[i]) * Real(b[i]) + Real(c[i]); });
        }
        return reals([&](int i) {
          return std::fma(Real(a[i]), Real(b[i]), Real(c[i]));
        });
      case Op::kNegate:
        return reals([&](int i) { return -Real(a[i]); });
      case Op::kHypotenuse:
        return reals([&](int i) { return std::hypot(Real(a[i]), Real(b[i])); });
      case Op::kXor:
        return integers([&](int i) { return a[i] ^ b[i]; });
      case Op::kLess:
        return integers([&](int i) { return Cell{a[i] < b[i]}; });
      case Op::kAnd:
        return integers([&](int i) { return a[i] & b[i]; });
      case Op::kOr:
        return integers([&](int i) { return a[i] | b[i]; });
      case Op::kSelect:
        return integers([&](int i) { return a[i] != 0 ? b[i] : c[i]; });
      default:
        return integers([&](int i) { return a[i]; });
    }
  }

  Region RegionOf(int space) {
    if (space == codegen::kLds) return {lds_.data(), 0, lds_.size()};
    return space < codegen::kLds
               ? arguments_->arrays[space]
               : arguments_->tables[space - codegen::kFirstTable];
  }

  void FindOffsets(const Instruction& access) {
    const Cell* const condition = rows_[access.operands[codegen::kCondition]];
    const Cell* const wide = rows_[access.operands[codegen::kWideOffset]];
    const Cell* const narrow = rows_[access.operands[codegen::kNarrowOffset]];
    for (int lane = 0; lane < program_.threads; ++lane) {
      offsets_[lane] =
          condition != nullptr && condition[lane] == 0
              ? kIdleLane
              : static_cast<int64_t>((wide != nullptr ? wide[lane] : 0) +
                                     (narrow != nullptr ? narrow[lane] : 0) +
                                     access.immediate);
    }
  }

  // Null unless a callback makes `access`.
  const Hook* HookOf(const Instruction& access) const {
    const std::optional<Hook>& hook =
        arguments_->hooks[codegen::SideOf(access.space)];
    return hook && codegen::CallbackOf(program_, access) !=
                       plan::Callback::kNone
               ? &*hook
               : nullptr;
  }

  // What is wrong with the access of `lane` to `bytes` bytes, or nothing.
  std::string_view Check(const Instruction& access, const Region& region,
                         int lane, int bytes) {
    const int64_t offset = offsets_[lane];
    const bool writes = access.op == Op::kStore;
    if (offset < region.begin || offset > region.end - bytes) {
      return "out of bounds";
    }
    if (HookOf(access) != nullptr) return "";
    const std::byte* const address = region.pointer + offset;
    if ((reinterpret_cast<uintptr_t>(address) & (bytes - 1)) != 0) {
      return "misaligned";
    }
    if (access.space == codegen::kLds) {
      return lds_.Access(writes, lane, offset, bytes);
    }
    const bool fresh =
        !writes && bytes >= 4 &&
        std::memcmp(address, &kUninitialised, 4) == 0 &&
        std::memcmp(address + bytes - 4, &kUninitialised, 4) == 0;
    return fresh ? "uninitialised read" : "";
  }

  absl::Status Move(Value value, const Instruction& access) {
    const bool writes = access.op == Op::kStore;
    const Region region = RegionOf(access.space);
    const bool integer = access.type == Type::kUint32;
    const int scalar_bytes = integer ? 4 : plan::Bytes(access.storage);
    const int bytes = access.width * scalar_bytes;
    Cell* const numbers[] = {
        rows_[writes ? access.operands[codegen::kFirstStored] : value],
        writes ? rows_[access.operands[codegen::kSecondStored]]
               : rows_.SecondOf(value)};
    FindOffsets(access);
    const Hook* const hook = HookOf(access);
    std::byte passed[2 * sizeof(double)];
    for (int lane = 0; lane < program_.threads; ++lane) {
      const bool idle = offsets_[lane] == kIdleLane;
      const std::string_view fault =
          idle ? "" : Check(access, region, lane, bytes);
      if (!fault.empty()) return Fault(fault, value, lane);
      std::byte* const place = idle ? nullptr : region.pointer + offsets_[lane];
      const bool called = hook != nullptr && !idle;
      if (called && !writes) CallOnHost(*hook, access, place, passed);
      for (int part = 0; part < access.width && numbers[part] != nullptr;
           ++part) {
        Cell& cell = numbers[part][lane];
        if (!writes) cell = 0;
        if (idle) continue;
        std::byte* address = (called ? passed : place) + part * scalar_bytes;
        if (writes) {
          Encode(access.storage, Real(cell), address);
        } else if (integer) {
          std::memcpy(&cell, address, scalar_bytes);
        } else {
          cell = Bits(Decode(access.storage, address));
        }
      }
      if (called && writes) CallOnHost(*hook, access, place, passed);
    }
    if (observer_)
      observer_({*arguments_, group_, access, region.pointer, offsets_, bytes});
    return absl::OkStatus();
  }

  absl::Status Fault(std::string_view what, Value value, int lane) const {
    const Instruction& access = program_.instructions[value];
    const std::string_view space = access.space < codegen::kLds    ? "an array"
                                   : access.space == codegen::kLds ? "LDS"
                                                                   : "a table";
    return absl::InternalError(
        absl::StrCat("sim: ", what, ": pass ", arguments_->pass,
                     ", instruction ", value, ", group ", group_, ", thread ",
                     lane, access.op == Op::kStore ? " writes" : " reads",
                     " byte ", offsets_[lane], " of ", space));
  }

  const codegen::Program& program_;
  const PassArguments* arguments_ = nullptr;
  const Observer& observer_;
  Rows rows_;
  CheckedLds lds_;
  std::vector<int64_t> offsets_;
  int64_t group_ = 0;
};

}  // namespace

GroupRunner Interpreter(const codegen::Program& program,
                        const Observer& observer) {
  return std::bind_front(&Machine::RunGroup, Machine(program, observer));
}

}  // namespace morpho::runtime
