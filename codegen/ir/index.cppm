// Index arithmetic as linear forms over bounded unknowns. Taking a thread's
// number apart into digits and adding them up again with strides then cancels
// wherever the strides allow, constants end up in the instructions' offsets,
// and conditions that always hold vanish.

module;

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"

export module morpho.codegen.ir.index;

import morpho.codegen.ir;
import morpho.codegen.ir.builder;

export namespace morpho::codegen {

// A constant plus multiples of the unknowns of one Indexer.
class Index {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): a number is an index.
  Index(int64_t constant = 0) : constant_(constant) {}

  bool is_constant() const { return terms_.empty(); }
  int64_t constant() const { return constant_; }

  Index operator+(const Index& other) const;
  Index operator*(int64_t factor) const;
  Index operator-(const Index& other) const { return *this + other * -1; }
  bool operator==(const Index&) const = default;

 private:
  friend class Indexer;

  struct Term {
    int unknown;
    int64_t factor;

    bool operator==(const Term&) const = default;
  };

  // By ascending unknown; no factor is zero.
  absl::InlinedVector<Term, 3> terms_;
  int64_t constant_;
};

// Makes indices, and the IR that computes them.
class Indexer {
 public:
  // `builder` must outlive the indexer.
  explicit Indexer(Builder& builder) : builder_(builder) {}

  // An integer `value` in [0, `most`]; `uniform` if a workgroup shares it.
  Index Unknown(Value value, int64_t most, bool uniform = false);

  // The least and the greatest value of `index`.
  struct Range {
    int64_t least;
    int64_t most;
  };
  Range RangeOf(const Index& index) const;

  // Whether the two are known to be equal.
  bool AreEqual(const Index& a, const Index& b) const {
    return Expanded(a - b) == 0;
  }

  // Whether the terms and the constant of `index` have no bit in common.
  bool AddsWithoutCarry(const Index& index) const;

  // The quotient and the remainder of `index`, which is not negative.
  std::pair<Index, Index> Divide(const Index& index, int64_t divisor);
  Index Remainder(const Index& index, int64_t divisor) {
    return Divide(index, divisor).second;
  }

  // These two take indices that are not negative.
  Index Multiply(const Index& a, const Index& b);
  Index Select(Value condition, const Index& if_true, const Index& if_false);

  Value Less(const Index& a, const Index& b);
  // Whether `index` is in [0, `count`).
  Value Within(const Index& index, int64_t count) {
    return builder_.And(Less(-1, index), Less(index, count));
  }

  // The value of `index`, which is not negative, in 32 bits if they suffice.
  Value Compute(const Index& index);

  // The methods of this paragraph take numbers that the kernel is given. They
  // are uniform and of 64 bits. What they compute depends on a bound only
  // through whether 32 bits suffice.

  // `number`, whose value is now `value`, as an index. It may be negative.
  static constexpr int64_t kAnyValue = -1;
  Index Given(Value number, int64_t value);
  // `index` times a Given() `factor`.
  Index Scale(const Index& index, const Index& factor);
  // The quotient and the remainder of `index` by the number `divisor`, which is
  // now `value`. Those after it are its plan::Reciprocal.
  std::pair<Index, Index> Divide(const Index& index,
                                 std::array<Value, 3> divisor, int64_t value);
  // Whether `index` is in [0, `count`), where either has a Given() part.
  Value WithinGiven(const Index& index, const Index& count);
  // `index`, where it only matters while it is at most `most`.
  Index Bounded(const Index& index, int64_t most);

  // Byte `offset` of `space`, as a part that the workgroup shares, a part of 32
  // bits where that suffices, and a constant.
  Address AddressOf(int16_t space, const Index& offset);

 private:
  struct Entry {
    int64_t most = 0;
    bool uniform = false;
    Value value = kNoValue;
    // For a remainder: itself, as the dividend less a multiple of the quotient.
    Index expansion;
  };

  bool IsUniform(const Index& index) const;
  Index Add(const Entry& entry);
  // The terms of `index` that are uniform, and the others.
  std::pair<Index, Index> SplitUniform(const Index& index) const;
  // `index` as `factor` * first + second, with no multiple left in second.
  static std::pair<Index, Index> SplitMultiples(const Index& index,
                                                int64_t factor);
  Index Expanded(const Index& index) const;
  Value ComputeAs(Type type, const Index& index);

  Builder& builder_;
  std::vector<Entry> unknowns_;
};

}  // namespace morpho::codegen
