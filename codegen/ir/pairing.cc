module;

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <cstdint>
#include <iterator>
#include <limits>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"

module morpho.codegen.ir.pairing;

import morpho.codegen.ir.pruning;

namespace morpho::codegen {
namespace {

// The two parts of a complex result are built at most this many operations
// apart.
constexpr int kReach = 3;
// Stands for the factor that makes a sum a multiply-add.
constexpr Value kOne = -2;

struct Operand {
  Value value = kNoValue;
  bool negated = false;
};
// The operands of one lane.
using Lane = absl::InlinedVector<Operand, 3>;

// Two operations as one.
struct Match {
  Op op = Op::kAdd;
  std::array<Lane, 2> lanes;
  // The operands whose lanes are known to lie together.
  int together = 0;
};

bool IsArithmetic(const Instruction& instruction) {
  return instruction.type == Type::kFloat && instruction.op >= Op::kAdd &&
         instruction.op <= Op::kMultiplyAdd;
}

Op KindOf(Op op) { return op == Op::kSubtract ? Op::kAdd : op; }

class Pairer {
 public:
  explicit Pairer(const std::vector<Instruction>& code)
      : code_(code), facts_(code.size()) {
    for (Value value = 0; value < std::ssize(code); ++value) {
      if (code[value].op == Op::kNegate) continue;
      for (const Value operand : code[value].operands) {
        if (operand == kNoValue) continue;
        Facts& facts = facts_[Unsigned(operand).value];
        facts.first_use = std::min(facts.first_use, value);
        facts.last_use = value;
      }
    }
  }

  std::vector<Instruction> Run() && {
    // By the later of their two operations, which is where they can run.
    std::map<Value, std::pair<Value, Match>> matches;
    for (now_ = 0; now_ < std::ssize(code_); ++now_) {
      if (const auto due = matches.extract(now_)) {
        AppendBoth(due.mapped().first, due.mapped().second);
      } else if (auto found = FindMatch(matches)) {
        Reserve(found->second);
        matches[found->first] = {now_, std::move(found->second)};
      } else {
        AppendAlone();
        CrossBlocks();
      }
    }
    return std::move(paired_);
  }

 private:
  // What is known of a value of the old program.
  struct Facts {
    Value first_use = std::numeric_limits<Value>::max();
    Value last_use = kNoValue;
    // What shares its pair of registers.
    Value partner = kNoValue;
    // In the new program: itself, and the pair that it is a lane of.
    Value renamed = kNoValue;
    Value pair = kNoValue;
  };

  Operand Unsigned(Value value) const {
    return code_[value].op == Op::kNegate
               ? Operand{code_[value].operands[0], true}
               : Operand{value};
  }

  // The ways to write `value` as an `op`.
  std::vector<Lane> WaysOf(Value value, Op op) const {
    const Instruction& instruction = code_[value];
    const Operand a = Unsigned(instruction.operands[0]);
    Operand b = Unsigned(instruction.operands[1]);
    b.negated ^= instruction.op == Op::kSubtract;
    if (instruction.op == Op::kMultiplyAdd) {
      const Operand c = Unsigned(instruction.operands[2]);
      return {{a, b, c}, {b, a, c}};
    }
    if (KindOf(instruction.op) == op) return {{a, b}, {b, a}};
    if (instruction.op == Op::kMultiply) return {};
    return {{a, {kOne}, b}, {b, {kOne}, a}, {{kOne}, a, b}, {{kOne}, b, a}};
  }

  // Whether a workgroup has `value` in scalar registers.
  bool IsShared(Value value) const {
    return value == kOne || code_[value].op == Op::kConstant ||
           code_[value].op == Op::kArgument;
  }

  // Whether the register beside `value` can be given to another.
  bool IsFree(Value value) const {
    const Value partner = facts_[value].partner;
    return partner == kNoValue || facts_[partner].last_use < now_;
  }

  // How many operands of the two lanes lie together; nothing if one cannot.
  std::optional<int> Together(const Lane& first, const Lane& second) const {
    int count = 0;
    for (size_t index = 0; index < first.size(); ++index) {
      const Value x = first[index].value;
      const Value y = second[index].value;
      if (x == y || (IsShared(x) && IsShared(y))) continue;
      if (IsShared(x) || IsShared(y)) return std::nullopt;
      if (facts_[x].partner == y) {
        ++count;
      } else if (!IsFree(x) || !IsFree(y)) {
        return std::nullopt;
      }
    }
    return count;
  }

  std::optional<Match> MatchOf(Value first, Value second) const {
    const Op op = KindOf(code_[first].op) == KindOf(code_[second].op)
                      ? KindOf(code_[first].op)
                      : Op::kMultiplyAdd;
    std::optional<Match> best;
    for (const Lane& one : WaysOf(first, op)) {
      for (const Lane& other : WaysOf(second, op)) {
        const std::optional<int> together = Together(one, other);
        if (together && (!best || *together > best->together))
          best = {op, {one, other}, *together};
      }
    }
    return best;
  }

  // A later operation that can run together with the present one. Past the very
  // next, only operands that lie together show that the two belong together.
  std::optional<std::pair<Value, Match>> FindMatch(const auto& taken) const {
    if (!IsArithmetic(code_[now_])) return std::nullopt;
    int tried = 0;
    for (Value later = now_ + 1;
         later < facts_[now_].first_use && tried < kReach; ++later) {
      const Instruction& instruction = code_[later];
      if (instruction.type == Type::kNone || OpensBlock(instruction.op)) break;
      if (!IsArithmetic(instruction) || taken.contains(later)) continue;
      const std::optional<Match> match = MatchOf(now_, later);
      if (match && (tried == 0 || match->together > 0))
        return std::pair(later, *match);
      ++tried;
    }
    return std::nullopt;
  }

  void Join(Value x, Value y) {
    if (facts_[x].partner == y) return;
    for (const auto& [value, partner] : {std::pair(x, y), {y, x}}) {
      facts_[value].partner = partner;
      facts_[value].pair = kNoValue;
    }
  }

  void Reserve(const Match& match) {
    for (size_t index = 0; index < match.lanes[0].size(); ++index) {
      const Value x = match.lanes[0][index].value;
      const Value y = match.lanes[1][index].value;
      if (x != y && !IsShared(x)) Join(x, y);
    }
  }

  Value Append(Op op, Type type, Value a, Value b = kNoValue,
               int64_t immediate = 0) {
    paired_.push_back({.op = op,
                       .type = type,
                       .operands = OperandsOf({a, b}),
                       .immediate = immediate});
    return static_cast<Value>(paired_.size()) - 1;
  }

  Value Renamed(Operand operand) {
    const Value value = operand.value == kOne
                            ? Append(Op::kConstant, Type::kFloat, kNoValue,
                                     kNoValue, std::bit_cast<int64_t>(1.0))
                            : facts_[operand.value].renamed;
    return operand.negated ? Append(Op::kNegate, paired_[value].type, value)
                           : value;
  }

  // From here on `x` and `y` are the lanes of `pair`.
  void Settle(Value x, Value y, Value pair) {
    Join(x, y);
    for (const int lane : {0, 1}) {
      Facts& facts = facts_[lane == 0 ? x : y];
      facts.renamed = Append(Op::kLane, Type::kFloat, pair, kNoValue, lane);
      facts.pair = pair;
    }
  }

  Value PairOf(Operand x, Operand y) {
    if (x.value != y.value && !IsShared(x.value)) {
      const auto [low, high] = std::minmax(x.value, y.value);
      const Value pair = facts_[low].pair;
      if (pair == kNoValue || pair != facts_[high].pair)
        Settle(low, high,
               Append(Op::kPair, Type::kPair, Renamed({low}), Renamed({high}),
                      /*immediate=*/1));
      if (x.value == low && !x.negated && !y.negated) return facts_[low].pair;
    }
    const Value first = Renamed(x);
    return Append(Op::kPair, Type::kPair, first, Renamed(y));
  }

  // A product's signs go to a constant factor, where they cost nothing. The
  // compiler does not always fold those of a single lane.
  void GatherSigns(Match& match) const {
    const int taker = IsShared(match.lanes[0][0].value) ? 0 : 1;
    if (match.op == Op::kAdd || !IsShared(match.lanes[0][taker].value)) return;
    for (Lane& lane : match.lanes)
      lane[taker].negated ^= std::exchange(lane[1 - taker].negated, false);
  }

  void AppendBoth(Value earlier, Match match) {
    GatherSigns(match);
    Instruction both = {.op = match.op, .type = Type::kPair};
    for (size_t index = 0; index < match.lanes[0].size(); ++index)
      both.operands[index] =
          PairOf(match.lanes[0][index], match.lanes[1][index]);
    paired_.push_back(both);
    Settle(earlier, now_, static_cast<Value>(paired_.size()) - 1);
  }

  void AppendAlone() {
    Instruction instruction = code_[now_];
    if (instruction.op == Op::kNegate) return;
    if (instruction.op == Op::kNext) Join(instruction.operands[0], now_);
    for (Value& operand : instruction.operands) {
      if (operand != kNoValue) operand = Renamed(Unsigned(operand));
    }
    facts_[now_].renamed = static_cast<Value>(paired_.size());
    paired_.push_back(instruction);
  }

  // The pairs that a block makes of earlier values are not seen outside it.
  void CrossBlocks() {
    if (ClosesBlock(code_[now_].op)) {
      std::ranges::copy(outside_.back(), facts_.begin());
      outside_.pop_back();
    }
    if (OpensBlock(code_[now_].op))
      outside_.emplace_back(facts_.begin(), facts_.begin() + now_);
  }

  const std::vector<Instruction>& code_;
  std::vector<Facts> facts_;
  // As they were where each open block began.
  std::vector<std::vector<Facts>> outside_;
  std::vector<Instruction> paired_;
  Value now_ = 0;
};

}  // namespace

Program Paired(Program program) {
  assert(program.real == Type::kFloat);
  program.instructions = Pairer(program.instructions).Run();
  return Pruned(std::move(program));
}

}  // namespace morpho::codegen
