// Builds IR, folding constants and sharing common subexpressions as it goes.
// That is what makes zero padding and real input cheap.

module;

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"

export module morpho.codegen.ir.builder;

import morpho.codegen.ir;
import morpho.plan.problem;
import morpho.twiddle;

export namespace morpho::codegen {

// The place of an access.
struct Address {
  int16_t space = kLds;
  Value wide = kNoValue;
  Value narrow = kNoValue;
  int64_t constant = 0;
  bool streaming = false;
};

// Each method returns a value that computes what its name says. The operands of
// arithmetic have one type.
class Builder {
 public:
  explicit Builder(plan::Scalar precision);
  ~Builder();

  // While one lives, new real constants have its precision. If it is `exact`,
  // nothing is folded that could change a zero's sign, an infinity or a NaN.
  class Scope {
   public:
    Scope(Builder& builder, plan::Scalar precision, bool exact)
        : builder_(builder),
          precision_(std::exchange(builder.precision_, precision)),
          exact_(std::exchange(builder.exact_, exact)) {}
    Scope(const Scope&) = delete;
    ~Scope() {
      builder_.precision_ = precision_;
      builder_.exact_ = exact_;
    }

   private:
    Builder& builder_;
    const plan::Scalar precision_;
    const bool exact_;
  };

  bool exact() const { return exact_; }
  plan::Scalar precision() const { return precision_; }
  Type real() const;
  Type TypeOf(Value value) const { return instructions_[value].type; }

  Value Real(long double number);
  Value Integer(Type type, int64_t number);
  Value Boolean(bool truth) { return Integer(Type::kBool, truth ? 1 : 0); }
  // The value of an integer or boolean constant.
  std::optional<int64_t> IntegerOf(Value value) const;
  // That of any constant.
  std::optional<double> NumberOf(Value value) const;

  // The same number for every `reading`, but nothing computed from one reading
  // is shared with another.
  Value Thread(int reading = 0);
  Value Group();
  Value ArgumentValue(Argument argument);
  Value Number(int index);

  Value Add(Value a, Value b);
  Value Subtract(Value a, Value b);
  Value Multiply(Value a, Value b);
  Value MultiplyAdd(Value a, Value b, Value c);
  Value Negate(Value a);
  Value Hypotenuse(Value a, Value b);
  Value Apply(Function function, Value a, Value b = kNoValue);
  Value FromBits(Value a);
  Value BitCast(Value a);
  Value Divide(Value a, Value b);
  Value Remainder(Value a, Value b);
  Value Xor(Value a, Value b);
  Value Shift(Value a, Value b);
  Value ShiftLeft(Value a, Value b);
  Value Less(Value a, Value b);
  Value Equal(Value a, Value b);
  Value And(Value a, Value b);
  Value Or(Value a, Value b);
  Value Select(Value condition, Value if_true, Value if_false);
  // `storage` is as in Op::kConvert.
  Value Convert(Type type, Value a,
                plan::Scalar storage = plan::Scalar::kSingle);

  // Whether `b` is known to hold wherever `a` does.
  bool Implies(Value a, Value b) const;

  // Loads `width`, 1 or 2, numbers of `type`.
  std::pair<Value, Value> Load(Type type, plan::Scalar storage, int width,
                               const Address& address, Value condition,
                               Value used = kNoValue);
  void Prefetch(const Address& address, Value condition);
  // `second` is kNoValue to store one number.
  void Store(plan::Scalar storage, const Address& address, Value condition,
             Value first, Value second = kNoValue);
  void Barrier(Space space = kLds);

  // `op` is one of the atomics, of which only kFetchAdd has a result.
  Value Atomic(Op op, const Address& address, Value condition, Value number);

  // These build their blocks by calling their arguments, once each. All threads
  // must agree on `condition` and `count`.
  void If(Value condition, absl::FunctionRef<void()> then,
          std::optional<absl::FunctionRef<void()>> otherwise = {});
  void Loop(Value count, absl::FunctionRef<void(Value turn)> body);

  // Builds what `body` does, but for its stores and barriers. It has no blocks.
  void WithoutEffects(absl::FunctionRef<void()> body);

  Value Variable(Value initial);
  Value Read(Value variable);
  void Assign(Value variable, Value value);

  // `advances` is in distances.
  void Call(int pass, Value group, plan::PerSide<Value> advances, Value slice);

  // The space of `table`, which becomes a parameter if anything reads it.
  int16_t SpaceOf(const twiddle::Table& table);

  // The instructions and tables that its effects depend on.
  Program Finish() &&;

 private:
  struct Known;

  Value Append(const Instruction& instruction);
  Value Append(Op op, Type type, Value a, Value b = kNoValue);
  // Ends the block of `opener` with `closer`.
  Value Close(Op closer, Value opener);
  Value Shared(const Instruction& instruction);
  Value Pure(Op op, Type type, Value a, Value b = kNoValue, Value c = kNoValue);
  Instruction Access(Op op, plan::Scalar storage, const Address& address,
                     Value condition) const;
  bool IsReal(Value value) const { return codegen::IsReal(TypeOf(value)); }
  // Whether arithmetic on `a` may be simplified.
  bool Folds(Value a) const { return !exact_ || !IsReal(a); }
  // `number` as a constant of the real `type`.
  Value RealOf(Type type, long double number);
  // The operand of `value`, if that is a negation.
  std::optional<Value> Negated(Value value) const;
  // a + b as one instruction, if `a` is a product with a constant.
  std::optional<Value> Fuse(Value a, Value b);

  plan::Scalar precision_;
  bool exact_ = false;
  std::vector<Instruction> instructions_;
  std::vector<twiddle::Table> tables_;
  int numbers_ = 0;
  std::unique_ptr<Known> known_;
};

}  // namespace morpho::codegen
