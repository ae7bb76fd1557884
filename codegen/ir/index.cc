module;

#include <algorithm>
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
  const Index quotient =
      Unknown(builder_.Divide(Compute(rest), divisor), most / divisor, uniform);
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

Value Indexer::Scale(const Index& index, Value factor) {
  const auto [uniform, varying] = SplitUniform(index);
  Value product = builder_.Integer(Type::kUint64, 0);
  for (const Index& part : {uniform, varying, Index(index.constant_)}) {
    const Value value = RangeOf(part).least >= 0
                            ? builder_.Convert(Type::kUint64, Compute(part))
                            : ComputeAs(Type::kUint64, part);
    product = builder_.Add(product, builder_.Multiply(value, factor));
  }
  return product;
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
