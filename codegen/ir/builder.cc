module;

#include <algorithm>
#include <bit>
#include <cassert>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/hash/hash.h"

module morpho.codegen.ir.builder;

import morpho.codegen.ir.pruning;

namespace morpho::codegen {
namespace {

struct InstructionHash {
  size_t operator()(const Instruction& instruction) const {
    return absl::HashOf(instruction.op, instruction.space, instruction.operands,
                        instruction.immediate);
  }
};

}  // namespace

struct Builder::Known {
  absl::flat_hash_map<Instruction, Value, InstructionHash> values;
};

Builder::Builder(plan::Scalar precision)
    : precision_(precision), known_(std::make_unique<Known>()) {}

Builder::~Builder() = default;

Type Builder::real() const {
  return precision_ == plan::Scalar::kDouble ? Type::kDouble : Type::kFloat;
}

Value Builder::Append(const Instruction& instruction) {
  instructions_.push_back(instruction);
  return static_cast<Value>(instructions_.size()) - 1;
}

Value Builder::Append(Op op, Type type, Value a, Value b) {
  return Append({.op = op, .type = type, .operands = OperandsOf({a, b})});
}

Value Builder::Close(Op closer, Value opener) {
  absl::erase_if(known_->values,
                 [&](const auto& entry) { return entry.second > opener; });
  return Append(closer, Type::kNone, opener);
}

Value Builder::Shared(const Instruction& instruction) {
  const auto [entry, added] = known_->values.try_emplace(instruction, kNoValue);
  if (added) entry->second = Append(instruction);
  return entry->second;
}

Value Builder::Pure(Op op, Type type, Value a, Value b, Value c) {
  return Shared({.op = op, .type = type, .operands = OperandsOf({a, b, c})});
}

Value Builder::Real(long double number) { return RealOf(real(), number); }

Value Builder::RealOf(Type type, long double number) {
  const double rounded = type == Type::kFloat ? static_cast<float>(number)
                                              : static_cast<double>(number);
  // Source has no literal for such a number.
  if (!std::isfinite(rounded))
    return Pure(Op::kFromBits, type,
                Integer(Type::kUint64, std::bit_cast<int64_t>(rounded)));
  // Adding zero turns a negative zero into the one zero that folding knows.
  return Shared(
      {.type = type,
       .immediate = std::bit_cast<int64_t>(exact_ ? rounded : rounded + 0.0)});
}

Value Builder::Integer(Type type, int64_t number) {
  if (type == Type::kUint32) number = static_cast<uint32_t>(number);
  return Shared({.type = type, .immediate = number});
}

std::optional<int64_t> Builder::IntegerOf(Value value) const {
  const Instruction& instruction = instructions_[value];
  if (instruction.op != Op::kConstant || IsReal(value)) return std::nullopt;
  return instruction.immediate;
}

std::optional<double> Builder::NumberOf(Value value) const {
  const Instruction& instruction = instructions_[value];
  if (instruction.op != Op::kConstant) return std::nullopt;
  return IsReal(value) ? std::bit_cast<double>(instruction.immediate)
                       : static_cast<double>(instruction.immediate);
}

std::optional<Value> Builder::Negated(Value value) const {
  const Instruction& instruction = instructions_[value];
  if (instruction.op != Op::kNegate) return std::nullopt;
  return instruction.operands[0];
}

Value Builder::Thread(int reading) {
  return Shared(
      {.op = Op::kThread, .type = Type::kUint32, .immediate = reading});
}

Value Builder::Group() { return Pure(Op::kGroup, Type::kUint32, kNoValue); }

Value Builder::ArgumentValue(Argument argument) {
  return Shared({.op = Op::kArgument,
                 .type = codegen::TypeOf(argument, real()),
                 .immediate = argument});
}

Value Builder::Number(int index) {
  numbers_ = std::max(numbers_, index + 1);
  return Shared({.op = Op::kNumber, .type = Type::kUint64, .immediate = index});
}

std::optional<Value> Builder::Fuse(Value a, Value b) {
  if (exact_) return std::nullopt;
  const std::optional<Value> negated = Negated(a);
  const Instruction product = instructions_[negated.value_or(a)];
  if (product.op != Op::kMultiply || !NumberOf(product.operands[1])) {
    return std::nullopt;
  }
  const Value factor = product.operands[1];
  return MultiplyAdd(product.operands[0], negated ? Negate(factor) : factor, b);
}

Value Builder::Add(Value a, Value b) {
  assert(TypeOf(a) == TypeOf(b));
  if (!Folds(a) && NumberOf(a) && NumberOf(b))
    return RealOf(TypeOf(a), NumberOf(a).value_or(0) + NumberOf(b).value_or(0));
  const auto is_neutral = [&](Value value) {
    const std::optional<double> number = NumberOf(value);
    return number == 0 && (Folds(a) || std::signbit(number.value_or(0)));
  };
  if (is_neutral(a)) return b;
  if (is_neutral(b)) return a;
  if (IsReal(a)) {
    if (const std::optional<Value> fused = Fuse(b, a)) return *fused;
    if (const std::optional<Value> fused = Fuse(a, b)) return *fused;
    if (const std::optional<Value> minus = Negated(b)) {
      return Pure(Op::kSubtract, TypeOf(a), a, *minus);
    }
    if (const std::optional<Value> minus = Negated(a)) {
      return Pure(Op::kSubtract, TypeOf(a), b, *minus);
    }
  }
  return Pure(Op::kAdd, TypeOf(a), std::min(a, b), std::max(a, b));
}

Value Builder::Subtract(Value a, Value b) {
  return IsReal(a) ? Add(a, Negate(b)) : Pure(Op::kSubtract, TypeOf(a), a, b);
}

Value Builder::Multiply(Value a, Value b) {
  if (NumberOf(a)) std::swap(a, b);
  const std::optional<double> factor = NumberOf(b);
  if (!Folds(a) && factor && NumberOf(a))
    return RealOf(TypeOf(a), *factor * NumberOf(a).value_or(0));
  if ((Folds(a) && factor == 0) || NumberOf(a) == 1) return b;
  if (factor == 1 || (Folds(a) && NumberOf(a) == 0)) return a;
  if (IsReal(a) && factor == -1) return Negate(a);
  return Pure(Op::kMultiply, TypeOf(a), a, b);
}

Value Builder::MultiplyAdd(Value a, Value b, Value c) {
  const auto trivial = [&](Value factor) {
    const std::optional<double> number = NumberOf(factor);
    return number == 0 || number == 1 || number == -1;
  };
  if (trivial(a) || trivial(b) || NumberOf(c) == 0) {
    return Add(Multiply(a, b), c);
  }
  return Pure(Op::kMultiplyAdd, TypeOf(a), a, b, c);
}

Value Builder::Negate(Value a) {
  if (const std::optional<double> number = NumberOf(a))
    return RealOf(TypeOf(a), -*number);
  if (const std::optional<Value> minus = Negated(a)) return *minus;
  return Pure(Op::kNegate, TypeOf(a), a);
}

Value Builder::Hypotenuse(Value a, Value b) {
  return Pure(Op::kHypotenuse, TypeOf(a), a, b);
}

Value Builder::Apply(Function function, Value a, Value b) {
  if (function == Function::kExp && NumberOf(a) == 0)
    return RealOf(TypeOf(a), 1);
  return Shared({.op = Op::kFunction,
                 .type = TypeOf(a),
                 .operands = OperandsOf({a, b}),
                 .immediate = static_cast<int>(function)});
}

Value Builder::FromBits(Value a) { return Pure(Op::kFromBits, real(), a); }

Value Builder::BitCast(Value a) {
  const bool wide = TypeOf(a) == Type::kDouble || TypeOf(a) == Type::kUint64;
  return Pure(Op::kBitCast,
              IsReal(a) ? (wide ? Type::kUint64 : Type::kUint32)
                        : (wide ? Type::kDouble : Type::kFloat),
              a);
}

Value Builder::Divide(Value a, Value b) {
  return Pure(Op::kDivide, TypeOf(a), a, b);
}

Value Builder::Shift(Value a, Value b) {
  return Pure(Op::kShift, TypeOf(a), a, b);
}

Value Builder::ShiftLeft(Value a, Value b) {
  return Pure(Op::kShiftLeft, TypeOf(a), a, b);
}

Value Builder::Remainder(Value a, Value b) {
  return Pure(Op::kRemainder, TypeOf(a), a, b);
}

Value Builder::Xor(Value a, Value b) {
  if (IntegerOf(a) == 0) return b;
  if (IntegerOf(b) == 0) return a;
  return Pure(Op::kXor, TypeOf(a), a, b);
}

Value Builder::Less(Value a, Value b) {
  return Pure(Op::kLess, Type::kBool, a, b);
}

Value Builder::Equal(Value a, Value b) {
  return Pure(Op::kEqual, Type::kBool, a, b);
}

bool Builder::Implies(Value a, Value b) const {
  if (a == b || IntegerOf(b) == 1) return true;
  const Instruction& given = instructions_[a];
  const Instruction& wanted = instructions_[b];
  if (wanted.op == Op::kAnd)
    return Implies(a, wanted.operands[0]) && Implies(a, wanted.operands[1]);
  return given.op == Op::kAnd &&
         (Implies(given.operands[0], b) || Implies(given.operands[1], b));
}

Value Builder::And(Value a, Value b) {
  if (TypeOf(a) != Type::kBool) return Pure(Op::kAnd, TypeOf(a), a, b);
  if (a == b || IntegerOf(a) == 0 || IntegerOf(b) == 1) return a;
  if (IntegerOf(b) == 0 || IntegerOf(a) == 1) return b;
  return Pure(Op::kAnd, Type::kBool, a, b);
}

Value Builder::Or(Value a, Value b) {
  if (TypeOf(a) != Type::kBool) return Pure(Op::kOr, TypeOf(a), a, b);
  if (a == b || IntegerOf(a) == 1 || IntegerOf(b) == 0) return a;
  if (IntegerOf(b) == 1 || IntegerOf(a) == 0) return b;
  return Pure(Op::kOr, Type::kBool, a, b);
}

Value Builder::Select(Value condition, Value if_true, Value if_false) {
  if (if_true == if_false || IntegerOf(condition) == 1) return if_true;
  if (IntegerOf(condition) == 0) return if_false;
  return Pure(Op::kSelect, TypeOf(if_true), condition, if_true, if_false);
}

Value Builder::Convert(Type type, Value a, plan::Scalar storage) {
  if (storage == plan::Scalar::kSingle) {
    if (TypeOf(a) == type) return a;
    if (const std::optional<int64_t> number = IntegerOf(a))
      return codegen::IsReal(type)
                 ? RealOf(type, static_cast<uint64_t>(*number))
                 : Integer(type, *number);
  }
  if (NumberOf(a) == 0 && !std::signbit(NumberOf(a).value_or(0)))
    return Integer(type, 0);
  return Shared({.op = Op::kConvert,
                 .type = type,
                 .storage = storage,
                 .operands = OperandsOf({a})});
}

Instruction Builder::Access(Op op, plan::Scalar storage, const Address& address,
                            Value condition) const {
  const auto unless = [&](int64_t neutral, Value value) {
    return value == kNoValue || IntegerOf(value) == neutral ? kNoValue : value;
  };
  return {.op = op,
          .storage = storage,
          .space = address.space,
          .streaming = address.streaming,
          .operands = OperandsOf({unless(1, condition), unless(0, address.wide),
                                  unless(0, address.narrow)}),
          .immediate = address.constant};
}

std::pair<Value, Value> Builder::Load(Type type, plan::Scalar storage,
                                      int width, const Address& address,
                                      Value condition, Value used) {
  if (IntegerOf(condition) == 0) return {Integer(type, 0), Integer(type, 0)};
  Instruction load = Access(Op::kLoad, storage, address, condition);
  load.type = type;
  if (used != kNoValue && IntegerOf(used) != 1) load.operands[kUsed] = used;
  load.width = static_cast<uint8_t>(width);
  // Tables never change, so equal loads from them are one.
  const Value first =
      address.space >= kFirstTable ? Shared(load) : Append(load);
  return {first, width == 2 ? Pure(Op::kNext, type, first) : kNoValue};
}

void Builder::Prefetch(const Address& address, Value condition) {
  Append(Access(Op::kPrefetch, plan::Scalar::kInt8, address, condition));
}

void Builder::Store(plan::Scalar storage, const Address& address,
                    Value condition, Value first, Value second) {
  if (IntegerOf(condition) == 0) return;
  Instruction store = Access(Op::kStore, storage, address, condition);
  store.width = second == kNoValue ? 1 : 2;
  store.operands[kFirstStored] = first;
  store.operands[kFirstStored + 1] = second;
  Append(store);
}

void Builder::Barrier(Space space) {
  Append({.op = Op::kBarrier, .space = space});
}

Value Builder::Atomic(Op op, const Address& address, Value condition,
                      Value number) {
  Instruction atomic =
      Access(op,
             TypeOf(number) == Type::kUint64 ? plan::Scalar::kUint64
                                             : plan::Scalar::kUint32,
             address, condition);
  atomic.type = op == Op::kFetchAdd ? Type::kUint32 : Type::kNone;
  atomic.width = 1;
  atomic.operands[kFirstStored] = number;
  return Append(atomic);
}

void Builder::WithoutEffects(absl::FunctionRef<void()> body) {
  const size_t first = instructions_.size();
  body();
  for (size_t index = first; index < instructions_.size(); ++index) {
    if (instructions_[index].type == Type::kNone)
      instructions_[index] = {.op = Op::kConstant, .type = Type::kBool};
  }
}

void Builder::If(Value condition, absl::FunctionRef<void()> then,
                 std::optional<absl::FunctionRef<void()>> otherwise) {
  Value opener = Append(Op::kIf, Type::kNone, condition);
  then();
  if (otherwise) {
    opener = Close(Op::kElse, opener);
    (*otherwise)();
  }
  Close(Op::kEnd, opener);
}

void Builder::Loop(Value count, absl::FunctionRef<void(Value turn)> body) {
  const Value turn = Append(Op::kLoop, TypeOf(count), count);
  body(turn);
  Close(Op::kEnd, turn);
}

Value Builder::Variable(Value initial) {
  return Append(Op::kVariable, TypeOf(initial), initial);
}

Value Builder::Read(Value variable) {
  return Append(Op::kRead, TypeOf(variable), variable);
}

void Builder::Assign(Value variable, Value value) {
  Append(Op::kAssign, Type::kNone, variable, value);
}

void Builder::Call(int pass, Value group, plan::PerSide<Value> advances,
                   Value slice) {
  Append(
      {.op = Op::kCall,
       .operands = OperandsOf({group, advances.input, advances.output, slice}),
       .immediate = pass});
}

int16_t Builder::SpaceOf(const twiddle::Table& table) {
  const auto index = std::ranges::find(tables_, table) - tables_.begin();
  if (index == std::ssize(tables_)) tables_.push_back(table);
  return static_cast<int16_t>(kFirstTable + index);
}

Program Builder::Finish() && {
  return Pruned(
      {std::move(instructions_), std::move(tables_), real(), numbers_});
}

}  // namespace morpho::codegen
