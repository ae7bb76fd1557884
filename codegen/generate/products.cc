module;

#include <cstdint>
#include <utility>
#include <variant>

#include "absl/algorithm/container.h"

module morpho.codegen.generate.products;

import morpho.codegen.generate.butterfly;
import morpho.codegen.generate.offset;
import morpho.codegen.generate.tables;
import morpho.codegen.ir;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.index;

namespace morpho::codegen {
namespace {

void ApplyTo(Tile& tile, const plan::Chirp& chirp, Element& element) {
  Builder& builder = tile.builder();
  const Index index = element.at[chirp.index];
  const Complex factor = tile.tables().Element(
      {.content = twiddle::Content::kChirp,
       .count = chirp.length,
       .modulus = chirp.length,
       .multiple = tile.kernel().length ? 1 : 0},
      index,
      builder.And(element.exists, tile.indexer().Less(index, chirp.length)));
  element.value = Multiply(builder, element.value, factor);
}

void ApplyTo(Tile& tile, const plan::ChirpSpectrum& spectrum,
             Element& element) {
  MultiplyBySpectrum(tile, twiddle::Content::kBluesteinFilter, spectrum.length,
                     spectrum.frequency, element);
}

void ApplyTo(Tile& tile, const plan::FilterProduct& product, Element& element) {
  Builder& builder = tile.builder();
  Value exists = element.exists;
  if (product.guard)
    exists = builder.And(exists,
                         tile.indexer().Less(element.at[product.guard->index],
                                             product.guard->extent));
  Offset offset(product.strides);
  for (const plan::Term& term : product.index)
    offset.Add(tile, tile.kernel().digits[term.digit].dimension,
               element.at.digits[term.digit],
               term.weight * tile.kernel().element_bytes());
  if (tile.product()) {
    // A thread that is not active repeats the last one's product.
    Port port = {.indices = offset.steps(),
                 .active = builder.Boolean(true),
                 .exists = builder.And(exists, element.at.line_exists),
                 .value = element.value,
                 .item = element.at.item};
    tile.product()({&port, 1});
    element.value = port.value;
    return;
  }
  const Complex factor = tile.tables().ElementAt(
      {.content = twiddle::Content::kSpectrum, .count = 0}, offset.Sum(tile),
      exists);
  element.value = Conjugate(builder, Multiply(builder, element.value, factor));
}

void ApplyTo(Tile& tile, const plan::HermitianWeight& weight,
             Element& element) {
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

void ApplyTo(Tile& tile, const plan::Twiddle& twiddle, Element& element) {
  Builder& builder = tile.builder();
  const Index& digit = element.at.digits[twiddle.digit];
  const Index rest = element.at[twiddle.rest];
  // A thread that has every value of the digit gets most roots as products of
  // others.
  const Complex root =
      absl::c_linear_search(tile.step().held, twiddle.digit)
          ? tile.tables().RootPower(twiddle.modulus, tile.SizeOf(twiddle.digit),
                                    rest, digit.constant(), element.exists,
                                    std::exchange(element.deferred, {}))
          : tile.tables().Root(twiddle.modulus, 1,
                               tile.indexer().Multiply(digit, rest),
                               twiddle.modulus, element.exists);
  element.value = Multiply(builder, element.value,
                           twiddle.backward ? Conjugate(builder, root) : root);
}

}  // namespace

void Apply(Tile& tile, const plan::ProductStage& product, Element& element) {
  std::visit([&](const auto& each) { ApplyTo(tile, each, element); }, product);
}

void MultiplyBySpectrum(Tile& tile, twiddle::Content content, int64_t length,
                        const plan::Form& frequency, Element& element) {
  twiddle::Table table = {.content = content,
                          .modulus = length,
                          .multiple = tile.kernel().length ? 1 : 0};
  Index index;
  for (const plan::Term& term : frequency) {
    index = index + element.at.digits[term.digit] * table.count;
    table.order.push_back({tile.SizeOf(term.digit), term.weight});
    table.count *= tile.SizeOf(term.digit);
  }
  element.value = Multiply(tile.builder(), element.value,
                           tile.tables().Element(table, index, element.exists));
}

}  // namespace morpho::codegen
