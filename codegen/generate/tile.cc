module;

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

module morpho.codegen.generate.tile;

namespace morpho::codegen {
namespace {

// More lines than a problem may have elements.
constexpr int64_t kMaxWideLines = int64_t{1} << 52;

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

Tile::Tile(const plan::Kernel& kernel, std::span<const double> window)
    : kernel_(kernel),
      builder_(kernel.precision),
      indexer_(builder_),
      tables_(builder_, indexer_, window) {
  const Type type = kernel.wide ? Type::kUint64 : Type::kUint32;
  const Value group =
      builder_.Add(builder_.Convert(type, builder_.Group()),
                   builder_.Convert(type, builder_.ArgumentValue(kFirstGroup)));
  group_ = indexer_.Unknown(group, MostLines(kernel) / kernel.lines(),
                            /*uniform=*/true);
  line_count_ = kernel.lines();
  if (kernel.Count(kernel.loops) % kernel.lines() != 0) {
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

Index Tile::Distribute(Index number, const plan::Digits& digits, Position& at) {
  for (const int digit : digits) {
    auto [rest, value] = indexer_.Divide(number, SizeOf(digit));
    at.digits[digit] = std::move(value);
    number = std::move(rest);
  }
  return number;
}

std::vector<Round> Tile::Begin(const plan::Step& step) {
  step_ = &step;
  if (!kernel_.keeps_factors) tables_.Forget();
  std::vector<Round> rounds;
  const int64_t count = kernel_.Count(step.threaded);
  // Addresses cost less to work out again than to hold from step to step.
  const bool shares = kernel_.keeps_factors && !step.stages.empty();
  const Value thread = builder_.Thread(shares ? 0 : ++steps_begun_);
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
    Distribute(number, step.threaded, at);
    // If the lines are the slowest threaded digit, no division is needed to
    // tell. Neighbours exist together, and share the condition.
    at.line_exists =
        step.threaded.back() == plan::kLinesDigit
            ? indexer_.Less(number, line_count_ * (count / kernel_.lines()))
            : indexer_.Less(at.digits[plan::kLinesDigit], line_count_);
    if (odd == 1) Distribute(number + 1, step.threaded, at);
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
  at.item = Distribute(
      (group_ + ahead) * kernel_.lines() + at.digits[plan::kLinesDigit],
      kernel_.loops, at);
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
  return indexer_.Unknown(builder_.ArgumentValue(kLineCount),
                          MostLines(kernel_));
}

Value Tile::HasTwoLines(const Position& at) {
  return kernel_.pairing
             ? indexer_.Less(at.digits[kernel_.pairing->pair], MirrorImage(at))
             : builder_.Boolean(false);
}

}  // namespace morpho::codegen
