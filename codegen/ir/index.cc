module;

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <cstdint>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>

module morpho.codegen.ir.index;

namespace morpho::codegen {
namespace {

constexpr int64_t kMostNarrow = std::numeric_limits<uint32_t>::max();

// Any bound past 32 bits is as good as another, and this one cannot overflow.
constexpr int64_t kWide = kMostNarrow + 1;

Type TypeFor(int64_t most) {
  return most <= kMostNarrow ? Type::kUint32 : Type::kUint64;
}

int64_t DivideDown(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

}  // namespace

Index Index::operator+(const Index& other) const {
  Index sum = *this;
  sum.constant_ += other.constant_;
  for (const Term& term : other.terms_) {
    const auto place =
        std::ranges::lower_bound(sum.terms_, term.unknown, {}, &Term::unknown);
    if (place == sum.terms_.end() || place->unknown != term.unknown) {
      sum.terms_.insert(place, term);
      continue;
    }
    place->factor += term.factor;
    if (place->factor == 0) sum.terms_.erase(place);
  }
  return sum;
}

Index Index::operator*(int64_t factor) const {
  if (factor == 0) return 0;
  Index product = *this;
  product.constant_ *= factor;
  for (Term& term : product.terms_) term.factor *= factor;
  return product;
}

Indexer::Range Indexer::RangeOf(const Index& index) const {
  Range range = {index.constant_, index.constant_};
  for (const Index::Term& term : index.terms_) {
    (term.factor < 0 ? range.least : range.most) +=
        term.factor * unknowns_[term.unknown].most;
  }
  return range;
}

bool Indexer::AddsWithoutCarry(const Index& index) const {
  int64_t bits = index.constant_;
  for (const Index::Term& term : index.terms_) {
    const int64_t own =
        term.factor *
        static_cast<int64_t>(
            std::bit_ceil<uint64_t>(unknowns_[term.unknown].most + 1) - 1);
    if (bits < 0 || term.factor < 0 ||
        !std::has_single_bit<uint64_t>(term.factor) || (bits & own) != 0)
      return false;
    bits |= own;
  }
  return true;
}

bool Indexer::IsUniform(const Index& index) const {
  return SplitUniform(index).second.is_constant();
}

Index Indexer::Add(const Entry& entry) {
  if (entry.most == 0) return 0;
  const auto known = std::ranges::find_if(unknowns_, [&](const Entry& other) {
    return other.value == entry.value && other.most == entry.most;
  });
  Index index;
  index.terms_.push_back({static_cast<int>(known - unknowns_.begin()), 1});
  if (known == unknowns_.end()) unknowns_.push_back(entry);
  return index;
}

Index Indexer::Unknown(Value value, int64_t most, bool uniform) {
  if (const std::optional<int64_t> number = builder_.IntegerOf(value)) {
    return *number;
  }
  return Add({most, uniform, builder_.Convert(TypeFor(most), value), 0});
}

std::pair<Index, Index> Indexer::SplitUniform(const Index& index) const {
  std::pair<Index, Index> parts;
  for (const Index::Term& term : index.terms_) {
    (unknowns_[term.unknown].uniform ? parts.first : parts.second)
        .terms_.push_back(term);
  }
  return parts;
}

std::pair<Index, Index> Indexer::SplitMultiples(const Index& index,
                                                int64_t factor) {
  Index multiples = DivideDown(index.constant_, factor);
  Index rest = index.constant_ - multiples.constant_ * factor;
  for (const Index::Term& term : index.terms_) {
    if (term.factor % factor == 0) {
      multiples.terms_.push_back({term.unknown, term.factor / factor});
    } else {
      rest.terms_.push_back(term);
    }
  }
  return {multiples, rest};
}

std::pair<Index, Index> Indexer::Divide(const Index& index, int64_t divisor) {
  assert(divisor > 0);
  auto [whole, rest] = SplitMultiples(index, divisor);
  const int64_t borrowed = DivideDown(RangeOf(rest).least, divisor);
  whole = whole + borrowed;
  rest = rest - borrowed * divisor;
  const int64_t most = RangeOf(rest).most;
  if (most < divisor) return {whole, rest};

  // What stays below a common factor cannot reach the quotient.
  for (const Index::Term& term : rest.terms_) {
    const int64_t common = std::gcd(term.factor, divisor);
    if (common == 1) continue;
    const auto [high, low] = SplitMultiples(rest, common);
    const Range range = RangeOf(low);
    if (range.least < 0 || range.most >= common) continue;
    const auto [quotient, remainder] = Divide(high, divisor / common);
    return {whole + quotient, remainder * common + low};
  }

  const bool uniform = IsUniform(rest);
  const Index quotient = Unknown(
      builder_.Divide(Compute(rest), builder_.Integer(TypeFor(most), divisor)),
      most / divisor, uniform);
  const Index expansion = Expanded(rest) - quotient * divisor;
  return {whole + quotient,
          Add({divisor - 1, uniform, ComputeAs(TypeFor(divisor - 1), expansion),
               expansion})};
}

Index Indexer::Multiply(const Index& a, const Index& b) {
  if (a.is_constant()) return b * a.constant_;
  if (b.is_constant()) return a * b.constant_;
  const int64_t most = RangeOf(a).most * RangeOf(b).most;
  const Type type = TypeFor(most);
  return Unknown(builder_.Multiply(ComputeAs(type, a), ComputeAs(type, b)),
                 most, IsUniform(a) && IsUniform(b));
}

Index Indexer::Select(Value condition, const Index& if_true,
                      const Index& if_false) {
  if (const std::optional<int64_t> truth = builder_.IntegerOf(condition)) {
    return *truth != 0 ? if_true : if_false;
  }
  const int64_t most = std::max(RangeOf(if_true).most, RangeOf(if_false).most);
  const Type type = TypeFor(most);
  return Unknown(builder_.Select(condition, ComputeAs(type, if_true),
                                 ComputeAs(type, if_false)),
                 most);
}

Value Indexer::Less(const Index& a, const Index& b) {
  const Index difference = a - b;
  const Range range = RangeOf(difference);
  if (range.most < 0 || range.least >= 0) {
    return builder_.Boolean(range.most < 0);
  }
  // Conditions that differ only in their constants share the left side.
  const Value shifted = Compute(difference - range.least);
  return builder_.Less(
      shifted, builder_.Integer(builder_.TypeOf(shifted), -range.least));
}

Index Indexer::Expanded(const Index& index) const {
  Index expanded = index.constant_;
  for (const Index::Term& term : index.terms_) {
    const Entry& entry = unknowns_[term.unknown];
    // A shared remainder is computed once, so nothing is gained by opening it.
    const bool opens = !entry.expansion.is_constant() && !entry.uniform &&
                       RangeOf(entry.expansion).most <= kMostNarrow;
    Index part;
    part.terms_.push_back({term.unknown, 1});
    expanded = expanded + (opens ? entry.expansion : part) * term.factor;
  }
  return expanded;
}

Value Indexer::ComputeAs(Type type, const Index& index) {
  const Index sum = type == Type::kUint32 ? Expanded(index) : index;
  Value value = builder_.Integer(type, 0);
  for (const Index::Term& term : sum.terms_) {
    value = builder_.Add(
        value,
        builder_.Multiply(builder_.Convert(type, unknowns_[term.unknown].value),
                          builder_.Integer(type, term.factor)));
  }
  return builder_.Add(value, builder_.Integer(type, sum.constant_));
}

Value Indexer::Compute(const Index& index) {
  return ComputeAs(TypeFor(RangeOf(index).most), index);
}

Index Indexer::Given(Value number, int64_t value) {
  return Unknown(number,
                 value < 0 ? kWide : std::clamp<int64_t>(value, 1, kWide),
                 /*uniform=*/true);
}

Index Indexer::Scale(const Index& index, const Index& factor) {
  const auto [uniform, varying] = SplitUniform(index);
  const auto [least, most] = RangeOf(varying);
  const auto product = [&](const Index& part, int64_t bound, bool shared) {
    const Type type = TypeFor(bound);
    const Value value =
        shared ? ComputeAs(type, part) : builder_.Convert(type, Compute(part));
    return Unknown(builder_.Multiply(value, ComputeAs(type, factor)), bound,
                   shared);
  };
  const int64_t each = RangeOf(factor).most;
  return product(uniform, kWide, true) +
         product(varying - least,
                 most - least > kWide / each ? kWide : (most - least) * each,
                 false) +
         factor * (index.constant_ + least);
}

std::pair<Index, Index> Indexer::Divide(const Index& index,
                                        std::array<Value, 3> divisor,
                                        int64_t value) {
  using enum Type;
  const int64_t most = RangeOf(index).most;
  const Type type = most <= kMostNarrow / 2 ? kUint32 : kUint64;
  const Value dividend = ComputeAs(type, index);
  const auto low = [&](Value wide) { return builder_.Convert(kUint32, wide); };
  Value quotient = kNoValue;
  if (type == kUint32) {
    const Value product = builder_.Multiply(
        builder_.Convert(kUint64, builder_.Add(dividend, dividend)),
        builder_.Convert(kUint64, low(divisor[1])));
    quotient = builder_.Shift(
        low(builder_.Shift(product, builder_.Integer(kUint64, 32))),
        low(divisor[2]));
  } else {
    quotient = builder_.Divide(dividend, divisor[0]);
  }
  const Value remainder = builder_.Subtract(
      dividend,
      builder_.Multiply(quotient, builder_.Convert(type, divisor[0])));
  return {Unknown(quotient, most, IsUniform(index)),
          Unknown(remainder, value - 1, IsUniform(index))};
}

Value Indexer::WithinGiven(const Index& index, const Index& count) {
  // A negative index wraps round to beyond any count.
  const auto [least, most] = RangeOf(index);
  const Type type = TypeFor(std::max(most, RangeOf(count).most) -
                            std::min<int64_t>(least, 0));
  return builder_.Less(ComputeAs(type, index), ComputeAs(type, count));
}

Index Indexer::Bounded(const Index& index, int64_t most) {
  const auto [uniform, varying] = SplitUniform(index);
  const bool shared = varying.is_constant();
  // A sum is kept apart, as its varying part is then far smaller.
  if (most > 0 && !shared && !uniform.is_constant()) return index;
  return Unknown(Compute(index), most, shared);
}

Address Indexer::AddressOf(int16_t space, const Index& offset) {
  auto [wide, narrow] = SplitUniform(offset);
  Range range = RangeOf(narrow);
  if (range.most - range.least > kMostNarrow) {
    wide = wide + std::exchange(narrow, 0);
    range = {0, 0};
  }
  return {space, ComputeAs(Type::kUint64, wide),
          ComputeAs(Type::kUint32, narrow - range.least),
          offset.constant_ + range.least};
}

}  // namespace morpho::codegen
