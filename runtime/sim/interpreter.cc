module;

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.runtime.sim.interpreter;

import morpho.runtime.sim.host_callbacks;
import morpho.runtime.sim.scalars;

namespace morpho::runtime {
namespace {

using codegen::Instruction;
using codegen::Op;
using codegen::Type;
using codegen::Value;

double Real(Cell cell) { return std::bit_cast<double>(cell); }
Cell Bits(double real) { return std::bit_cast<Cell>(real); }
using Pair = std::array<float, 2>;
Pair Lanes(Cell cell) { return std::bit_cast<Pair>(cell); }

double Evaluate(codegen::Function function, double a, double b) {
  constexpr double (*kUnary[])(double) = {
      std::sqrt,  std::exp,   std::log,   std::sin,  std::cos,
      std::sinh,  std::cosh,  std::tanh,  std::fabs, std::rint,
      std::floor, std::log1p, std::expm1, std::erf};
  constexpr double (*kBinary[])(double, double) = {std::pow, std::atan2,
                                                   std::fmod, std::copysign};
  const auto number = static_cast<size_t>(function);
  return number < std::size(kUnary) ? kUnary[number](a)
                                    : kBinary[number - std::size(kUnary)](a, b);
}

// The number of `type` that has the bits of `cell`.
Cell BitCast(Type type, Cell cell) {
  if (type == Type::kFloat)
    return Bits(std::bit_cast<float>(static_cast<uint32_t>(cell)));
  return type == Type::kUint32
             ? std::bit_cast<uint32_t>(static_cast<float>(Real(cell)))
             : cell;
}

// Applies the atomic `op` with `number` to the integer of `bytes` at `place`.
void Update(Op op, Cell number, std::byte* place, int bytes) {
  Cell old = 0;
  std::memcpy(&old, place, bytes);
  number = op == Op::kAtomicAdd ? old + number : std::max(old, number);
  std::memcpy(place, &number, bytes);
}

// The result of `conversion` for `cell`, which is of the type `from`. A real
// number that is out of range has none, and gives 0.
Cell Converted(const Instruction& conversion, Type from, Cell cell) {
  const bool has_sign = plan::IsIntegral(conversion.storage);
  if (!codegen::IsReal(from)) {
    if (has_sign && from == Type::kUint32) cell = static_cast<int32_t>(cell);
    if (!codegen::IsReal(conversion.type)) return cell;
    const long double exact =
        has_sign ? static_cast<int64_t>(cell) : static_cast<long double>(cell);
    return Bits(conversion.type == Type::kFloat ? static_cast<float>(exact)
                                                : static_cast<double>(exact));
  }
  const double real = Real(cell);
  if (conversion.type == Type::kDouble) return cell;
  if (conversion.type == Type::kFloat) {
    std::byte stored[sizeof(float)];
    Encode(conversion.storage, real, stored);
    return Bits(Decode(conversion.storage, stored));
  }
  if (std::isnan(real) || real < -0x1p63 || real >= 0x1p64) return 0;
  return real < 0 ? static_cast<int64_t>(real) : static_cast<Cell>(real);
}

}  // namespace

Workgroup::Workgroup(const codegen::Program& program, const Observer& observer,
                     Callee callee)
    : program_(program),
      observer_(observer),
      callee_(std::move(callee)),
      rows_(program),
      lds_(program.lds_bytes),
      offsets_(program.threads) {}

void Workgroup::Begin(const PassArguments& arguments, int64_t group) {
  arguments_ = &arguments;
  group_ = group;
  next_ = 0;
  unordered_.reset();
  tally_ = {};
  lds_.Clear();
}

absl::Status Workgroup::Resume() {
  const std::vector<Instruction>& code = program_.instructions;
  for (bool first = true; !done(); first = false) {
    if (!first && (code[next_].op == Op::kAwait || code[next_].op == Op::kCall))
      break;
    const Value value = next_++;
    MORPHO_RETURN_IF_ERROR(Run(value, code[value]));
  }
  return absl::OkStatus();
}

bool Workgroup::Waits() {
  const Instruction& await = program_.instructions[next_];
  if (await.op != Op::kAwait) return false;
  FindOffsets(await);
  const Region& counters = arguments_->counters;
  for (int thread = 0; thread < program_.threads; ++thread) {
    // Resume() reports what is wrong with the access.
    if (offsets_[thread] == kIdleThread ||
        !Check(await, counters, thread, sizeof(uint32_t)).empty())
      continue;
    if (*reinterpret_cast<const uint32_t*>(counters.pointer +
                                           offsets_[thread]) <
        rows_[await.operands[codegen::kFirstStored]][thread])
      return true;
  }
  return false;
}

absl::Status Workgroup::Run(Value value, const Instruction& instruction) {
  const Value first = instruction.operands[0];
  Cell* const out = rows_[value];
  Cell* const a = rows_[first];
  const Cell* const b = rows_[instruction.operands[1]];
  const Cell* const c = rows_[instruction.operands[2]];
  const int threads = program_.threads;
  const Type type = instruction.type;
  const auto cells = [&](auto cell_of) {
    const Cell mask = type == Type::kUint32 ? UINT32_MAX : UINT64_MAX;
    for (int i = 0; i < threads; ++i) out[i] = cell_of(i) & mask;
    return absl::OkStatus();
  };
  // A float's operation is exact enough in double to round just once more.
  const auto reals = [&](auto real_of) {
    if (instruction.op != Op::kNegate && instruction.op != Op::kArgument)
      ++tally_.float_operations;
    if (type == Type::kFloat)
      return cells([&](int i) { return Bits(static_cast<float>(real_of(i))); });
    return cells([&](int i) { return Bits(real_of(i)); });
  };
  const auto integers = [&](auto operation) {
    return cells([&](int i) { return operation(a[i], b[i]); });
  };
  const auto pairs = [&](auto lane_of) {
    return cells([&](int i) {
      return std::bit_cast<Cell>(Pair{static_cast<float>(lane_of(i, 0)),
                                      static_cast<float>(lane_of(i, 1))});
    });
  };
  if (type == Type::kPair && instruction.op != Op::kPair)
    tally_.float_operations += 2;
  const auto arithmetic = [&](auto operation) {
    if (type == Type::kPair)
      return pairs([&](int i, int lane) {
        return operation(Lanes(a[i])[lane], Lanes(b[i])[lane]);
      });
    if (!codegen::IsReal(type)) return integers(operation);
    return reals([&](int i) { return operation(Real(a[i]), Real(b[i])); });
  };
  const auto of_reals = [&] {
    return codegen::IsReal(program_.instructions[first].type);
  };
  const auto compare = [&](auto holds) {
    if (!of_reals())
      return cells([&](int i) { return Cell{holds(a[i], b[i])}; });
    return cells([&](int i) { return Cell{holds(Real(a[i]), Real(b[i]))}; });
  };
  const auto all = [&](Cell cell) { return cells([&](int) { return cell; }); };
  const auto go_past = [&](bool goes, Value place) {
    if (goes) next_ = place + 1;
    return absl::OkStatus();
  };
  const auto uniform = [&](int operand) {
    return static_cast<uint32_t>(*rows_[instruction.operands[operand]]);
  };
  const int64_t immediate = instruction.immediate;
  switch (instruction.op) {
    case Op::kConstant:
      return all(immediate);
    case Op::kThread:
      return cells([](int i) { return static_cast<Cell>(i); });
    case Op::kGroup:
      return all(group_);
    case Op::kArgument:
      if (type != program_.real) return all(arguments_->integers[immediate]);
      return reals([&](int) {
        return arguments_->reals[immediate - codegen::kInputSign];
      });
    case Op::kNumber:
      if (immediate >= std::ssize(arguments_->numbers))
        return Fault("a number that is not given", value);
      return all(immediate == program_.slice_number
                     ? arguments_->slice
                     : arguments_->numbers[immediate]);
    case Op::kAdd:
      return arithmetic(std::plus());
    case Op::kSubtract:
      return arithmetic(std::minus());
    case Op::kMultiply:
      return arithmetic(std::multiplies());
    case Op::kPair:
      return pairs(
          [&](int i, int lane) { return Real(lane == 0 ? a[i] : b[i]); });
    case Op::kLane:
      return cells([&](int i) { return Bits(Lanes(a[i])[immediate]); });
    case Op::kMultiplyAdd:
      if (type == Type::kPair)
        return pairs([&](int i, int lane) {
          return double{Lanes(a[i])[lane]} * Lanes(b[i])[lane] +
                 Lanes(c[i])[lane];
        });
      if (type == Type::kFloat)
        return reals(
            [&](int i) { return Real(a[i]) * Real(b[i]) + Real(c[i]); });
      return reals(
          [&](int i) { return std::fma(Real(a[i]), Real(b[i]), Real(c[i])); });
    case Op::kNegate:
      return reals([&](int i) { return -Real(a[i]); });
    case Op::kHypotenuse:
      return reals([&](int i) { return std::hypot(Real(a[i]), Real(b[i])); });
    case Op::kFunction:
      return reals([&](int i) {
        return Evaluate(static_cast<codegen::Function>(immediate), Real(a[i]),
                        b != nullptr ? Real(b[i]) : 0);
      });
    case Op::kFromBits:
      return reals([&](int i) { return Real(a[i]); });
    case Op::kBitCast:
      return cells([&](int i) { return BitCast(type, a[i]); });
    case Op::kDivide:
    case Op::kRemainder:
      if (codegen::IsReal(type))
        return reals([&](int i) { return Real(a[i]) / Real(b[i]); });
      if (std::count(b, b + threads, 0) > 0)
        return Fault("division by zero", value);
      return instruction.op == Op::kDivide ? integers(std::divides())
                                           : integers(std::modulus());
    case Op::kXor:
      return integers(std::bit_xor());
    case Op::kShift:
    case Op::kShiftLeft:
      if (*std::max_element(b, b + threads) >=
          (type == Type::kUint32 ? 32 : 64))
        return Fault("a shift by the width or more", value);
      return cells([&](int i) {
        return instruction.op == Op::kShift ? a[i] >> b[i] : a[i] << b[i];
      });
    case Op::kLess:
      return compare(std::less());
    case Op::kEqual:
      return compare(std::equal_to());
    case Op::kAnd:
      return integers(std::bit_and());
    case Op::kOr:
      return integers(std::bit_or());
    case Op::kSelect:
      return cells([&](int i) { return a[i] != 0 ? b[i] : c[i]; });
    case Op::kConvert:
      if (codegen::IsReal(type)) ++tally_.float_operations;
      return cells([&](int i) {
        return Converted(instruction, program_.instructions[first].type, a[i]);
      });
    case Op::kVariable:
    case Op::kRead:
      return cells([&](int i) { return a[i]; });
    case Op::kAssign:
      std::copy_n(b, threads, a);
      return absl::OkStatus();
    case Op::kAwait:
      unordered_ = Op::kAwait;
      return Move(value, instruction);
    case Op::kRelease:
      if (unordered_ == Op::kCall)
        return Fault("race: a release with no barrier after the pass", value);
      return Move(value, instruction);
    case Op::kLoad:
    case Op::kStore:
    case Op::kFetchAdd:
    case Op::kAtomicAdd:
    case Op::kAtomicMax:
      if (instruction.space >= codegen::kFirstTable) ++tally_.table_reads;
      return Move(value, instruction);
    case Op::kPrefetch:
      FindOffsets(instruction);
      for (const int64_t offset : offsets_) {
        const Region& input = arguments_->RegionOf(instruction.space);
        if (offset != kIdleThread &&
            (offset < input.begin || offset >= input.end))
          return Fault("a prefetch out of bounds", value);
      }
      return absl::OkStatus();
    case Op::kNext:
      return absl::OkStatus();
    case Op::kBarrier:
      ++tally_.barriers;
      if (instruction.space != codegen::kLds) unordered_.reset();
      lds_.Barrier();
      return absl::OkStatus();
    case Op::kIf:
      return go_past(a[0] == 0, rows_.PartnerOf(value));
    case Op::kElse:
      return go_past(true, rows_.PartnerOf(value));
    case Op::kLoop:
      std::fill_n(out, threads, 0);
      return go_past(a[0] == 0, rows_.PartnerOf(value));
    case Op::kEnd: {
      const Instruction& opener = program_.instructions[first];
      if (opener.op != Op::kLoop) return absl::OkStatus();
      std::fill_n(a, threads, Cell{a[0] + 1});
      return go_past(a[0] < rows_[opener.operands[0]][0], first);
    }
    case Op::kCall:
      if (std::exchange(unordered_, Op::kCall) == Op::kAwait)
        return Fault("race: a pass with no barrier after the wait", value);
      return callee_({static_cast<int>(immediate),
                      uniform(0),
                      {uniform(1), uniform(2)},
                      uniform(3)});
  }
  return Fault("an unknown operation", value);
}

void Workgroup::FindOffsets(const Instruction& access) {
  const Cell* const condition = rows_[access.operands[codegen::kCondition]];
  const Cell* const wide = rows_[access.operands[codegen::kWideOffset]];
  const Cell* const narrow = rows_[access.operands[codegen::kNarrowOffset]];
  for (int thread = 0; thread < program_.threads; ++thread) {
    offsets_[thread] =
        condition != nullptr && condition[thread] == 0
            ? kIdleThread
            : static_cast<int64_t>((wide != nullptr ? wide[thread] : 0) +
                                   (narrow != nullptr ? narrow[thread] : 0) +
                                   access.immediate);
  }
}

// Null unless a callback makes `access`.
const Hook* Workgroup::HookOf(const Instruction& access) const {
  const std::optional<Hook>& hook =
      arguments_->hooks[codegen::SideOf(access.space)];
  return hook && codegen::CallbackOf(program_, access) != plan::Callback::kNone
             ? &*hook
             : nullptr;
}

// What is wrong with the access of `thread` to `bytes` bytes, or nothing.
std::string_view Workgroup::Check(const Instruction& access,
                                  const Region& region, int thread, int bytes) {
  const int64_t offset = offsets_[thread];
  const bool writes = access.op == Op::kStore;
  if (offset < region.begin || offset > region.end - bytes) {
    return "out of bounds";
  }
  if (HookOf(access) != nullptr) return "";
  const std::byte* const address = region.pointer + offset;
  const int alignment =
      access.widened && access.space != codegen::kLds ? bytes / 2 : bytes;
  if ((reinterpret_cast<uintptr_t>(address) & (alignment - 1)) != 0) {
    return "misaligned";
  }
  if (access.space == codegen::kLds) {
    if (access.op >= Op::kAtomicAdd) return lds_.Update(offset);
    const Cell* const used =
        writes ? nullptr : rows_[access.operands[codegen::kUsed]];
    if (used != nullptr && used[thread] == 0) return "";
    return lds_.Access(writes, thread, offset, bytes);
  }
  for (int at = 0; at < bytes && !writes && alignment >= 4; at += alignment) {
    if (std::memcmp(address + at, &kUninitialised, 4) == 0 &&
        std::memcmp(address + at + alignment - 4, &kUninitialised, 4) == 0)
      return "uninitialised read";
  }
  return "";
}

absl::Status Workgroup::Move(Value value, const Instruction& access) {
  const bool writes = access.op != Op::kLoad;
  const Region region = access.space == codegen::kLds
                            ? Region{lds_.data(), 0, lds_.size()}
                            : arguments_->RegionOf(access.space);
  const bool integer = !codegen::IsReal(codegen::MovedType(program_, access));
  const bool narrows = plan::IsIntegral(access.storage);
  const int scalar_bytes =
      integer && !narrows ? 4 : plan::Bytes(access.storage);
  const int bytes = access.width * scalar_bytes;
  Cell* numbers[codegen::kMostWidth] = {};
  for (Value part = 0, loaded = value;
       part < access.width && loaded != codegen::kNoValue; ++part) {
    numbers[part] =
        rows_[writes ? access.operands[codegen::kFirstStored + part] : loaded];
    if (!writes) loaded = rows_.PartnerOf(loaded);
  }
  FindOffsets(access);
  const Hook* const hook = HookOf(access);
  std::byte passed[2 * sizeof(double)];
  for (int thread = 0; thread < program_.threads; ++thread) {
    const bool idle = offsets_[thread] == kIdleThread;
    const std::string_view fault =
        idle ? "" : Check(access, region, thread, bytes);
    if (!fault.empty())
      return Fault(
          fault, value,
          absl::StrCat(", thread ", thread, writes ? " writes" : " reads",
                       " byte ", offsets_[thread], " of ",
                       codegen::SpaceName(access.space)));
    std::byte* const place = idle ? nullptr : region.pointer + offsets_[thread];
    if (access.space == codegen::kCounters) {
      auto* const counter = reinterpret_cast<uint32_t*>(place);
      if (access.op == Op::kFetchAdd)
        rows_[value][thread] = idle ? 0 : *counter;
      if (access.op != Op::kAwait && !idle) *counter += numbers[0][thread];
      continue;
    }
    if (access.op == Op::kAtomicAdd || access.op == Op::kAtomicMax) {
      if (!idle) Update(access.op, numbers[0][thread], place, bytes);
      continue;
    }
    const bool called = hook != nullptr && !idle;
    if (called && !writes) CallOnHost(*hook, access, place, passed);
    for (int part = 0; part < access.width && numbers[part] != nullptr;
         ++part) {
      Cell& cell = numbers[part][thread];
      if (!writes) cell = 0;
      if (idle) continue;
      std::byte* address = (called ? passed : place) + part * scalar_bytes;
      if (integer && narrows && !writes && scalar_bytes < 4 &&
          plan::IsSigned(access.storage)) {
        cell = static_cast<uint32_t>(
            static_cast<int32_t>(Decode(access.storage, address)));
      } else if (integer) {
        std::memcpy(writes ? static_cast<void*>(address) : &cell,
                    writes ? static_cast<void*>(&cell) : address, scalar_bytes);
      } else if (writes) {
        Encode(access.storage, Real(cell), address);
      } else {
        cell = Bits(Decode(access.storage, address));
      }
    }
    if (called && writes) CallOnHost(*hook, access, place, passed);
  }
  if (observer_)
    observer_(
        {*arguments_, group_, access, region.pointer, offsets_, bytes, tally_});
  return absl::OkStatus();
}

absl::Status Workgroup::Fault(std::string_view what, Value value,
                              std::string_view detail) const {
  return absl::InternalError(absl::StrCat("sim: ", what, ": pass ",
                                          arguments_->pass, ", instruction ",
                                          value, ", group ", group_, detail));
}

}  // namespace morpho::runtime
