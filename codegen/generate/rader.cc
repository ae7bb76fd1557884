module;

#include <ranges>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.codegen.generate.rader;

import morpho.codegen.generate.butterfly;
import morpho.codegen.generate.products;
import morpho.codegen.ir;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.index;
import morpho.twiddle;

namespace morpho::codegen {
namespace {

// Whether `round` is the one of its convolution that has index zero.
Value Leads(Tile& tile, const plan::Form& convolution, const Round& round) {
  return tile.builder().And(
      round.active,
      tile.indexer().Less(round.elements.front().at[convolution], 1));
}

// Where element zero of the convolution of `round` waits.
Address WaitingPlace(Tile& tile, const plan::Form& convolution,
                     const Round& round) {
  plan::Digits others = tile.step().threaded;
  absl::c_sort(others);
  Index index;
  for (const int digit : others) {
    if (!plan::Has(convolution, digit))
      index =
          index * tile.SizeOf(digit) + round.elements.front().at.digits[digit];
  }
  const plan::Kernel& kernel = tile.kernel();
  return tile.indexer().AddressOf(
      kLds, index * kernel.element_bytes() + kernel.lds.tile_bytes);
}

Complex LoadWaiting(Tile& tile, const plan::Form& convolution,
                    const Round& round) {
  Builder& builder = tile.builder();
  const auto [real, imaginary] = builder.Load(
      builder.real(), builder.precision(), 2,
      WaitingPlace(tile, convolution, round), Leads(tile, convolution, round));
  return {real, imaginary};
}

void StoreWaiting(Tile& tile, const plan::Form& convolution, const Round& round,
                  Complex value) {
  tile.builder().Store(
      tile.kernel().precision, WaitingPlace(tile, convolution, round),
      Leads(tile, convolution, round), value.real, value.imaginary);
}

}  // namespace

void Permute(Tile& tile, const plan::RaderPermutation& stage, int sign,
             Round& round) {
  std::vector<plan::Progression> order;
  for (const plan::Term& term : std::views::reverse(stage.exponent))
    order.push_back({tile.SizeOf(term.digit), term.weight});
  for (Element& element : round.elements) {
    element.at.digits[stage.digit] = tile.tables().Power(
        tile.SizeOf(stage.digit), sign, order, element.at[stage.parts]);
  }
  Element zero = {.at = round.elements.front().at,
                  .exists = Leads(tile, stage.parts, round)};
  zero.at.digits[stage.digit] = 0;
  round.elements.push_back(std::move(zero));
}

void Apply(Tile& tile, const plan::RaderGather& gather, Round& round) {
  StoreWaiting(tile, gather.parts, round, round.elements.back().value);
  round.elements.pop_back();
}

void Apply(Tile& tile, const plan::RaderSpectrum& spectrum, Round& round) {
  Complex& leader = round.elements.front().value;
  const Complex sum = leader;
  for (Element& element : round.elements)
    MultiplyBySpectrum(tile, twiddle::Content::kRaderFilter, spectrum.prime,
                       spectrum.frequency, element);
  // Output zero is the sum of all inputs, and input zero joins every output.
  const Complex zero = LoadWaiting(tile, spectrum.frequency, round);
  StoreWaiting(tile, spectrum.frequency, round, Add(tile.builder(), zero, sum));
  leader = Add(tile.builder(), leader, zero);
}

void Apply(Tile& tile, const plan::RaderScatter& scatter, Round& round) {
  Permute(tile, scatter, /*sign=*/-1, round);
  round.elements.back().value = LoadWaiting(tile, scatter.parts, round);
}

}  // namespace morpho::codegen
