module;

#include <cstdint>
#include <vector>

module morpho.codegen.generate.products;

import morpho.codegen.generate.butterfly;
import morpho.codegen.generate.tables;
import morpho.codegen.ir;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.index;
import morpho.twiddle;

namespace morpho::codegen {

void Apply(Tile& tile, const plan::Chirp& chirp, Element& element) {
  Builder& builder = tile.builder();
  const Index index = element.at[chirp.index];
  const Complex factor = tile.tables().Element(
      {.content = twiddle::Content::kChirp,
       .count = chirp.length,
       .modulus = chirp.length},
      index,
      builder.And(element.exists, tile.indexer().Less(index, chirp.length)));
  element.value = Multiply(builder, element.value, factor);
}

void Apply(Tile& tile, const plan::Filter& filter, Element& element) {
  twiddle::Table table = {.content = filter.rader
                                         ? twiddle::Content::kRaderFilter
                                         : twiddle::Content::kBluesteinFilter,
                          .modulus = filter.length};
  Index index;
  for (const plan::Term& term : filter.frequency) {
    index = index + element.at.digits[term.digit] * table.count;
    table.places.push_back({tile.SizeOf(term.digit), term.weight});
    table.count *= tile.SizeOf(term.digit);
  }
  element.value = Multiply(tile.builder(), element.value,
                           tile.tables().Element(table, index, element.exists));
}

void Apply(Tile& tile, const plan::FilterProduct& product, Element& element) {
  Builder& builder = tile.builder();
  Index index;
  for (const int digit : product.digits)
    index = index + element.at.digits[digit] *
                        (tile.kernel().digits[digit].spectrum_stride / 2);
  Value exists = element.exists;
  if (product.guard)
    exists = builder.And(exists,
                         tile.indexer().Less(element.at[product.guard->index],
                                             product.guard->extent));
  const Complex factor = tile.tables().Element(
      {.content = twiddle::Content::kSpectrum, .count = 0}, index, exists);
  element.value = Conjugate(builder, Multiply(builder, element.value, factor));
}

void Apply(Tile& tile, const plan::HermitianWeight& weight, Element& element) {
  Builder& builder = tile.builder();
  Indexer& indexer = tile.indexer();
  const Index index = element.at[weight.index];
  const Value has_conjugate = builder.And(
      indexer.Less(0, index), indexer.Less(index * 2, weight.length));
  element.value =
      Scale(builder, element.value,
            builder.Select(has_conjugate, builder.Real(2), builder.Real(1)));
  if (weight.clears_imaginary) {
    element.value.imaginary =
        builder.Select(has_conjugate, element.value.imaginary, builder.Real(0));
  }
}

void Apply(Tile& tile, const plan::Twiddle& twiddle, bool held,
           Element& element) {
  Builder& builder = tile.builder();
  const Index& digit = element.at.digits[twiddle.digit];
  const Index rest = element.at[twiddle.rest];
  const Complex root =
      held
          ? tile.tables().RootPower(twiddle.modulus, tile.SizeOf(twiddle.digit),
                                    rest, digit.constant(), element.exists)
          : tile.tables().Root(twiddle.modulus, 1,
                               tile.indexer().Multiply(digit, rest),
                               twiddle.modulus, element.exists);
  element.value = Multiply(builder, element.value,
                           twiddle.backward ? Conjugate(builder, root) : root);
}

}  // namespace morpho::codegen
