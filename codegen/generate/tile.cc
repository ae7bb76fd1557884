module;

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

module morpho.codegen.generate.tile;

import morpho.twiddle;

namespace morpho::codegen {
namespace {

// More lines than a problem may have elements.
constexpr int64_t kMaxWideLines = int64_t{1} << 52;

// More than a kernel has, so that the parts of one share no reading and no
// alias.
constexpr int kMostSteps = 256;

int64_t MostLines(const plan::Kernel& kernel) {
  return kernel.wide ? kMaxWideLines : plan::kMaxNarrowLines;
}

}  // namespace

Index Position::operator[](const plan::Form& form) const {
  Index sum;
  for (const plan::Term& term : form) {
    sum = sum + digits[term.digit] * term.weight;
  }
  return sum;
}

Tile::Tile(const plan::Kernel& kernel, Builder& builder, Indexer& indexer,
           std::span<const double> window, std::optional<Embedding> embedding,
           Ports::Handler product)
    : kernel_(kernel),
      builder_(builder),
      indexer_(indexer),
      embedded_(embedding.has_value()),
      product_(std::move(product)),
      shared_reading_(-embedding.value_or(Embedding()).component),
      tables_(builder_, indexer_, window,
              embedding.value_or(Embedding()).part * kMostSteps),
      steps_begun_(embedding.value_or(Embedding()).part * kMostSteps),
      line_count_(kernel.lines()) {
  if (embedded_) return;
  const Type type = kernel.wide ? Type::kUint64 : Type::kUint32;
  const Value group =
      builder_.Add(builder_.Convert(type, builder_.Group()),
                   builder_.Convert(type, builder_.ArgumentValue(kFirstGroup)));
  group_ = indexer_.Unknown(kernel.length ? FindMember(group) : group,
                            MostLines(kernel) / kernel.lines(),
                            /*uniform=*/true);
  int64_t known_lines = 1;
  for (const int loop : kernel.loops)
    known_lines *= kernel.digits[loop].given_size ? 1 : SizeOf(loop);
  if (known_lines % kernel.lines() != 0) {
    const Index left = AllLines() - group_ * kernel.lines();
    // The first line always exists.
    line_count_ =
        indexer_.Unknown(
            indexer_.Compute(indexer_.Select(indexer_.Less(left, line_count_),
                                             left, line_count_) -
                             1),
            kernel.lines() - 1, /*uniform=*/true) +
        1;
  }
}

Value Tile::FindMember(Value group) {
  const Index place =
      indexer_.Unknown(group, plan::kMaxNarrowLines, /*uniform=*/true);
  const Value member =
      builder_
          .Load(Type::kUint32, plan::Scalar::kSingle, 1,
                indexer_.AddressOf(
                    builder_.SpaceOf({.content = twiddle::Content::kRoster}),
                    place * sizeof(uint32_t)),
                builder_.Boolean(true))
          .first;
  record_ = indexer_.Unknown(member, plan::kMaxNarrowLines, /*uniform=*/true) *
            (kNumberSlots + std::ssize(kernel_.numbers)) * sizeof(int64_t);
  tables_.SetMemberOffset(
      indexer_.Given(Slot(kTablesSlot), Indexer::kAnyValue));
  return builder_.Subtract(group,
                           builder_.Convert(Type::kUint32, Slot(kStartSlot)));
}

Address Tile::SlotAddress(int slot) {
  return indexer_.AddressOf(
      builder_.SpaceOf({.content = twiddle::Content::kRecords}),
      record_ + slot * int64_t{sizeof(int64_t)});
}

Value Tile::Slot(int slot) {
  using enum Type;
  const auto [low, high] =
      builder_.Load(kUint32, plan::Scalar::kSingle, 2, SlotAddress(slot),
                    builder_.Boolean(true));
  return builder_.Add(
      builder_.Convert(kUint64, low),
      builder_.Multiply(builder_.Convert(kUint64, high),
                        builder_.Integer(kUint64, int64_t{1} << 32)));
}

Value Tile::Number(int index) {
  return kernel_.length ? Slot(kNumberSlots + index) : builder_.Number(index);
}

Index Tile::Given(int index) {
  if (embedded_) return kernel_.numbers[index];
  return indexer_.Given(Number(index), kernel_.length ? Indexer::kAnyValue
                                                      : kernel_.numbers[index]);
}

Index Tile::OwnSize(const plan::OfLength& size) {
  const int index = kernel_.length.value();
  // It is not taken as uniform, which would make offsets in LDS wide.
  const Index length = indexer_.Unknown(Number(index), kernel_.numbers[index]);
  return indexer_.Divide(length, size.divisor).first + size.addend;
}

Index Tile::Origin(plan::Side side) {
  if (!kernel_.length) return 0;
  return indexer_.Given(
      Slot(side == plan::Side::kInput ? kInputSlot : kOutputSlot),
      Indexer::kAnyValue);
}

Value Tile::Scale(Argument argument) {
  const Value scale = builder_.ArgumentValue(argument);
  if (!kernel_.length) return scale;
  return builder_.Multiply(
      scale, builder_
                 .Load(builder_.real(), kernel_.precision, 1,
                       SlotAddress(kScaleSlot), builder_.Boolean(true))
                 .first);
}

void Tile::Confine(const plan::Step& step, Position& at, Value& active) {
  for (const int digit : step.threaded) {
    const std::optional<plan::OfLength>& own = kernel_.digits[digit].own_size;
    if (!own) continue;
    const Value exists = indexer_.Less(at.digits[digit], OwnSize(*own));
    at.digits[digit] = indexer_.Select(exists, at.digits[digit], 0);
    active = builder_.And(active, exists);
  }
}

Index Tile::Distance(plan::Side side) {
  const plan::Access& access = kernel_.accesses[side];
  return indexer_.Given(builder_.ArgumentValue(DistanceOf(side)),
                        access.distance * plan::Bytes(access.encoding.scalar));
}

Index Tile::DistributeLine(Index line, Position& at) {
  if (!kernel_.has_given_loop()) return Distribute(line, kernel_.loops, at);
  for (const int& loop : kernel_.loops) {
    const plan::Digit& digit = kernel_.digits[loop];
    if (!digit.given_size) {
      line = Distribute(line, {loop}, at);
    } else if (&loop == &kernel_.loops.back() && kernel_.items == 1 &&
               digit.spectrum_stride == 0) {
      // Only a filter is read for lines that do not exist.
      at.digits[loop] = indexer_.Bounded(line, digit.size - 1);
    } else {
      const int first = *digit.given_size;
      std::tie(line, at.digits[loop]) = indexer_.Divide(
          line, {Number(first), Number(first + 1), Number(first + 2)},
          digit.size);
    }
  }
  return indexer_.Bounded(line, kernel_.items - 1);
}

Index Tile::Distribute(Index number, const plan::Digits& digits, Position& at) {
  for (const int digit : digits) {
    auto [rest, value] = indexer_.Divide(number, SizeOf(digit));
    at.digits[digit] = std::move(value);
    number = std::move(rest);
  }
  return number;
}

// Untangling has one pair more than a round number, in the middle. If those
// come last, a thread has the same pair in all other rounds, and so the same
// root and aligned addresses. Plans are left as their model counts them.
void Tile::DistributeRound(const plan::Step& step, int64_t first, Index number,
                           Position& at) {
  const auto* untangle = step.Find<plan::Untangle>();
  const int fastest = step.threaded.front();
  const plan::Digits others(step.threaded.begin() + 1, step.threaded.end());
  const int64_t middle = SizeOf(fastest) - 1;
  const int64_t before = middle * kernel_.Count(others);
  if (!embedded_ || untangle == nullptr || untangle->pair != fastest ||
      middle == 0 || kernel_.threads % middle != 0 ||
      before % kernel_.threads != 0) {
    Distribute(number, step.threaded, at);
    return;
  }
  if (first < before) {
    std::tie(number, at.digits[fastest]) = indexer_.Divide(number, middle);
  } else {
    number = number - before;
    at.digits[fastest] = middle;
  }
  Distribute(number, others, at);
}

std::vector<Round> Tile::Begin(const plan::Step& step) {
  step_ = &step;
  if (!kernel_.keeps_factors) tables_.Forget();
  std::vector<Round> rounds;
  const int64_t count = kernel_.Count(step.threaded);
  // Addresses cost less to work out again than to hold from step to step.
  // But at its ends an embedded kernel must show which elements a thread has.
  const bool shares = (kernel_.keeps_factors && !step.stages.empty()) ||
                      (embedded_ && (&step == &kernel_.steps.front() ||
                                     &step == &kernel_.steps.back()));
  const Value thread =
      builder_.Thread(shares ? shared_reading_ : ++steps_begun_);
  const bool in_twos = plan::TakesNeighbours(kernel_, step);
  for (int64_t first = 0; first < count; first += kernel_.threads) {
    Round& round = rounds.emplace_back();
    round.active = indexer_.Less(
        indexer_.Unknown(thread, kernel_.threads - 1) + first, count);
    // Idle threads repeat the last busy one, so that they can load with no
    // branch.
    const int64_t last = std::min<int64_t>(kernel_.threads, count - first) - 1;
    const Index busy =
        indexer_.Unknown(builder_.Select(round.active, thread,
                                         builder_.Integer(Type::kUint32, last)),
                         last);
    const int64_t odd = in_twos ? first / kernel_.threads % 2 : 0;
    const Index number =
        busy * (in_twos ? 2 : 1) + first - odd * kernel_.threads;
    Position at = {.digits = std::vector<Index>(kernel_.digits.size())};
    DistributeRound(step, first, number, at);
    // If the lines are the slowest threaded digit, no division is needed to
    // tell. Neighbours exist together, and share the condition.
    at.line_exists =
        step.threaded.back() == plan::kLinesDigit
            ? indexer_.Less(number, line_count_ * (count / kernel_.lines()))
            : indexer_.Less(at.digits[plan::kLinesDigit], line_count_);
    if (odd == 1) Distribute(number + 1, step.threaded, at);
    Confine(step, at, round.active);
    FindLine(at);
    for (int64_t held = 0; held < kernel_.Count(step.held); ++held) {
      Distribute(held, step.held, at);
      round.elements.push_back({.at = at, .exists = builder_.Boolean(true)});
    }
  }
  return rounds;
}

Index Tile::MirrorImage(const Position& at) {
  const plan::LinePairing& pairing = kernel_.pairing.value();
  return indexer_.Remainder(Index(pairing.period) - at.digits[pairing.pair],
                            pairing.period);
}

void Tile::FindLine(Position& at, int64_t ahead) {
  if (embedded_) return;
  at.item = DistributeLine(
      (group_ + ahead) * kernel_.lines() + at.digits[plan::kLinesDigit], at);
  if (const std::optional<plan::LinePairing>& pairing = kernel_.pairing) {
    const Index line =
        indexer_.Select(indexer_.Less(0, at.digits[pairing->side]),
                        MirrorImage(at), at.digits[pairing->pair]);
    for (const plan::Term& term : pairing->line) {
      at.digits[term.digit] = indexer_.Remainder(
          indexer_.Divide(line, term.weight).first, SizeOf(term.digit));
    }
  }
}

Value Tile::IsWhole(int64_t ahead) {
  return indexer_.Less((group_ + ahead + 1) * kernel_.lines() - 1, AllLines());
}

Index Tile::AllLines() {
  return indexer_.Unknown(
      kernel_.length ? Slot(kLinesSlot) : builder_.ArgumentValue(kLineCount),
      MostLines(kernel_));
}

Value Tile::HasTwoLines(const Position& at) {
  return kernel_.pairing
             ? indexer_.Less(at.digits[kernel_.pairing->pair], MirrorImage(at))
             : builder_.Boolean(false);
}

}  // namespace morpho::codegen
