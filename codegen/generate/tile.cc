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
  const int64_t most_lines =
      kernel.wide ? kMaxWideLines : plan::kMaxNarrowLines;
  const Type type = kernel.wide ? Type::kUint64 : Type::kUint32;
  const Value group =
      builder_.Add(builder_.Convert(type, builder_.Group()),
                   builder_.Convert(type, builder_.ArgumentValue(kFirstGroup)));
  group_ =
      indexer_.Unknown(group, most_lines / kernel.lines(), /*uniform=*/true);
  line_count_ = kernel.lines();
  if (kernel.Count(kernel.loops) % kernel.lines() != 0) {
    const Index left =
        indexer_.Unknown(builder_.ArgumentValue(kLineCount), most_lines) -
        group_ * kernel.lines();
    line_count_ = indexer_.Unknown(
        indexer_.Compute(indexer_.Select(indexer_.Less(left, line_count_), left,
                                         line_count_)),
        kernel.lines(), /*uniform=*/true);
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
  for (int64_t first = 0; first < count; first += kernel_.threads) {
    Round& round = rounds.emplace_back();
    round.active = indexer_.Less(
        indexer_.Unknown(thread, kernel_.threads - 1) + first, count);
    // Idle threads touch nothing, so only the busy ones bound the digits.
    const Index number = indexer_.Unknown(
        thread, std::min<int64_t>(kernel_.threads, count - first) - 1);
    Position at = {.digits = std::vector<Index>(kernel_.digits.size())};
    Distribute(number + first, step.threaded, at);
    FindLine(at);
    // If the lines are the slowest threaded digit, no division is needed to
    // tell.
    at.line_exists =
        step.threaded.back() == plan::kLinesDigit
            ? indexer_.Less(number + first,
                            line_count_ * (count / kernel_.lines()))
            : indexer_.Less(at.digits[plan::kLinesDigit], line_count_);
    for (int64_t held = 0; held < kernel_.Count(step.held); ++held) {
      Distribute(held, step.held, at);
      round.elements.push_back({.at = at, .exists = round.active});
    }
  }
  return rounds;
}

Index Tile::MirrorImage(const Position& at) {
  const plan::LinePairing& pairing = kernel_.pairing.value();
  return indexer_.Remainder(Index(pairing.period) - at.digits[pairing.pair],
                            pairing.period);
}

void Tile::FindLine(Position& at) {
  at.item = Distribute(group_ * kernel_.lines() + at.digits[plan::kLinesDigit],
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

Value Tile::HasTwoLines(const Position& at) {
  return kernel_.pairing
             ? indexer_.Less(at.digits[kernel_.pairing->pair], MirrorImage(at))
             : builder_.Boolean(false);
}

}  // namespace morpho::codegen
