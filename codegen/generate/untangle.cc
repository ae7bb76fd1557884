module;

#include <cstdint>
#include <optional>

module morpho.codegen.generate.untangle;

import morpho.codegen.generate.butterfly;
import morpho.codegen.generate.tables;
import morpho.codegen.ir;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.index;

namespace morpho::codegen {
namespace {

// The frequency k of a round's first element; the second has M - k.
Index Frequency(const Tile& tile, const plan::Untangle& untangle,
                const Position& at) {
  const std::optional<plan::LinePairing>& pairing = tile.kernel().pairing;
  const Index& pair = at.digits[untangle.pair];
  return pairing ? pair * pairing->period + at.digits[pairing->pair] : pair;
}

// M, which for a member of a group is its own.
Index HalfLength(Tile& tile, const plan::Untangle& untangle) {
  return tile.kernel().length ? tile.OwnSize({}) : untangle.length / 2;
}

// Tangling meets some elements twice, which a callback must not.
bool ReadsOnce(const Tile& tile, const plan::Untangle& untangle) {
  return untangle.backward &&
         tile.kernel().accesses.input.callback != plan::Callback::kNone;
}

// On a line that is its own mirror image, each pair comes up twice. This keeps
// the elements of `round` only the first time.
void DropRepeats(Tile& tile, const plan::Untangle& untangle, Round& round) {
  Builder& builder = tile.builder();
  const Position& at = round.elements.front().at;
  const Index twice = Frequency(tile, untangle, at) * 2;
  const Value two_lines = tile.HasTwoLines(at);
  for (const int which : {0, 1}) {
    round.elements[which].exists = builder.And(
        round.active,
        builder.Or(two_lines,
                   tile.indexer().Less(
                       twice, HalfLength(tile, untangle) + 1 - which)));
  }
}

// After DropRepeats(), sends the results of a line that is its own mirror image
// to its first place in the tile, and the rest to its second, which is not
// stored.
void GatherOnFirstSide(Tile& tile, const plan::Untangle& untangle, int side,
                       Round& round) {
  Indexer& indexer = tile.indexer();
  Position& first = round.elements[0].at;
  const Index twice = Frequency(tile, untangle, first) * 2;
  const Value two_lines = tile.HasTwoLines(first);
  const int64_t half_length = untangle.length / 2;
  const Value inner = tile.builder().And(indexer.Less(0, twice),
                                         indexer.Less(twice, half_length));
  first.digits[side] = indexer.Select(
      tile.builder().Or(two_lines, indexer.Less(twice, half_length + 1)), 0, 1);
  round.elements[1].at.digits[side] =
      indexer.Select(two_lines, 1, indexer.Select(inner, 0, 1));
}

}  // namespace

void Prepare(Tile& tile, const plan::Untangle& untangle, Round& round) {
  Indexer& indexer = tile.indexer();
  const std::optional<plan::LinePairing>& pairing = tile.kernel().pairing;
  round.elements.push_back(round.elements.front());
  Position& first = round.elements[0].at;
  Position& second = round.elements[1].at;
  const Index frequency = Frequency(tile, untangle, first);
  first.digits[untangle.spectrum] = frequency;
  Index& mirror = second.digits[untangle.spectrum];
  mirror = HalfLength(tile, untangle) - frequency;
  if (tile.kernel().length) {
    // The bounds of the two do not show that it is never negative.
    mirror = indexer.Unknown(indexer.Compute(mirror), untangle.length / 2);
    first.digits[untangle.half] = frequency;
    second.digits[untangle.half] =
        indexer.Select(indexer.Less(0, frequency), mirror, 0);
    return;
  }

  // Negating any line but line zero borrows from the digit above it.
  Index borrow;
  if (pairing) {
    borrow = indexer
                 .Divide(first.digits[pairing->pair] + pairing->period - 1,
                         pairing->period)
                 .first;
    second.digits[pairing->side] = 1;
    tile.FindLine(second);
  }
  const int64_t size = tile.SizeOf(untangle.half);
  const Index pair = first.digits[untangle.pair];
  first.digits[untangle.half] = pair;
  second.digits[untangle.half] =
      indexer.Remainder(Index(size) - pair - borrow, size);
  if (ReadsOnce(tile, untangle)) DropRepeats(tile, untangle, round);
}

void Apply(Tile& tile, const plan::Untangle& untangle, Round& round) {
  Builder& builder = tile.builder();
  Indexer& indexer = tile.indexer();
  const std::optional<plan::LinePairing>& pairing = tile.kernel().pairing;
  Element& first = round.elements[0];
  Element& second = round.elements[1];
  const Index frequency = Frequency(tile, untangle, first.at);
  const int64_t half_length = untangle.length / 2;

  if (ReadsOnce(tile, untangle)) {
    // The middle element is its own partner.
    const Value middle =
        builder.And(indexer.Less(half_length - 1, frequency * 2),
                    indexer.Less(frequency * 2, half_length + 1));
    second.value = {
        builder.Select(middle, first.value.real, second.value.real),
        builder.Select(middle, first.value.imaginary, second.value.imaginary)};
    if (pairing) GatherOnFirstSide(tile, untangle, pairing->side, round);
  }
  if (untangle.backward) {
    // The imaginary parts at zero and at the Nyquist frequency are ignored.
    const Value inner = indexer.Less(0, frequency);
    for (Element& element : round.elements) {
      element.value.imaginary =
          builder.Select(inner, element.value.imaginary, builder.Real(0));
    }
  }
  const Complex root =
      tile.tables().Root(untangle.length, 1, frequency,
                         pairing ? half_length : half_length / 2 + 1,
                         builder.Boolean(true), tile.kernel().length ? 2 : 0);
  const Complex image = Conjugate(builder, second.value);
  const Complex even = Add(builder, first.value, image);
  const Complex odd = TimesI(
      builder, Multiply(builder, Subtract(builder, first.value, image), root));

  if (untangle.backward) {
    first.value = Add(builder, even, odd);
    second.value = Conjugate(builder, Subtract(builder, even, odd));
    if (!pairing) {
      second.exists =
          builder.And(round.active,
                      indexer.Less(frequency, second.at.digits[untangle.half]));
    }
    return;
  }
  const Value half = builder.Real(0.5);
  const Complex mean = Scale(builder, even, half);
  first.value = Subtract(builder, mean, Scale(builder, odd, half));
  second.value =
      Conjugate(builder, Add(builder, mean, Scale(builder, odd, half)));
  if (untangle.joined) return;
  DropRepeats(tile, untangle, round);
  if (pairing) second.at.digits[pairing->side] = 0;
}

}  // namespace morpho::codegen
