module;

#include <cstdint>
#include <optional>
#include <vector>

module morpho.codegen.untangle;

import morpho.codegen.builder;
import morpho.codegen.butterfly;
import morpho.codegen.index;
import morpho.codegen.ir;
import morpho.codegen.tables;

namespace morpho::codegen {
namespace {

// The frequency k of a round's first element; the second has M - k.
Index Frequency(const Tile& tile, const plan::Untangle& untangle,
                const Position& at) {
  const std::optional<plan::Mirror>& mirror = tile.kernel().mirror;
  const Index& pair = at.digits[untangle.pair];
  return mirror ? pair * mirror->period + at.digits[mirror->pair] : pair;
}

}  // namespace

void Prepare(Tile& tile, const plan::Untangle& untangle, Round& round) {
  Indexer& indexer = tile.indexer();
  const std::optional<plan::Mirror>& mirror = tile.kernel().mirror;
  round.elements.push_back(round.elements.front());
  Position& first = round.elements[0].at;
  Position& second = round.elements[1].at;
  const Index frequency = Frequency(tile, untangle, first);
  first.digits[untangle.spectrum] = frequency;
  second.digits[untangle.spectrum] = Index(untangle.length / 2) - frequency;

  // Negating any line but line zero borrows from the digit above it.
  Index borrow;
  if (mirror) {
    borrow = indexer
                 .Divide(first.digits[mirror->pair] + mirror->period - 1,
                         mirror->period)
                 .first;
    second.digits[mirror->side] = 1;
    tile.FindLine(second);
  }
  const int64_t size = tile.SizeOf(untangle.half);
  const Index pair = first.digits[untangle.pair];
  first.digits[untangle.half] = pair;
  second.digits[untangle.half] =
      indexer.Remainder(Index(size) - pair - borrow, size);
}

void Apply(Tile& tile, const plan::Untangle& untangle, Round& round) {
  Builder& builder = tile.builder();
  Indexer& indexer = tile.indexer();
  const std::optional<plan::Mirror>& mirror = tile.kernel().mirror;
  Element& first = round.elements[0];
  Element& second = round.elements[1];
  const Index frequency = Frequency(tile, untangle, first.at);
  const int64_t half_length = untangle.length / 2;

  if (untangle.backward) {
    // The imaginary parts at zero and at the Nyquist frequency are ignored.
    const Value inner = indexer.Less(0, frequency);
    for (Element& element : round.elements) {
      element.value.imaginary =
          builder.Select(inner, element.value.imaginary, builder.Real(0));
    }
  }
  const Complex root = tile.tables().Root(
      untangle.length, 1, frequency, mirror ? half_length : half_length / 2 + 1,
      round.active);
  const Complex image = Conjugate(builder, second.value);
  const Complex even = Add(builder, first.value, image);
  const Complex odd = TimesI(
      builder, Multiply(builder, Subtract(builder, first.value, image), root));

  if (untangle.backward) {
    first.value = Add(builder, even, odd);
    second.value = Conjugate(builder, Subtract(builder, even, odd));
    if (!mirror) {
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
  // On a line that is its own mirror image, each pair comes up twice.
  const Value two_lines = tile.HasTwoLines(first.at);
  const auto written = [&](int64_t limit) {
    return builder.And(
        round.active,
        builder.Or(two_lines, indexer.Less(frequency * 2, limit)));
  };
  first.exists = written(half_length + 1);
  second.exists = written(half_length);
  if (mirror) second.at.digits[mirror->side] = 0;
}

}  // namespace morpho::codegen
