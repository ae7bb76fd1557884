module;

#include <vector>

module morpho.codegen.generate.exchange;

import morpho.codegen.generate.butterfly;
import morpho.codegen.ir;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.index;
import morpho.plan.kernel;

namespace morpho::codegen {
namespace {

Index CellOf(Tile& tile, const plan::ExchangeLayout& layout,
             const Element& element) {
  Index cell = element.at[layout.cell];
  if (layout.period == 0) return cell;
  Indexer& indexer = tile.indexer();
  const auto [row, slot] = indexer.Divide(cell, layout.slots);
  const Index key = indexer.Remainder(
      indexer.Divide(row, layout.period / layout.slots).first, layout.slots);
  return row * layout.slots +
         indexer.Unknown(
             tile.builder().Xor(indexer.Compute(slot), indexer.Compute(key)),
             layout.slots - 1);
}

}  // namespace

void Exchange(Tile& tile, int step, const std::vector<Round>& from,
              std::vector<Round>& to) {
  Builder& builder = tile.builder();
  const plan::Kernel& kernel = tile.kernel();
  const plan::ExchangeLayout& layout = kernel.lds.exchanges[step];
  const auto address = [&](const Element& element) {
    return tile.indexer().AddressOf(
        kLds, CellOf(tile, layout, element) * kernel.cell_bytes());
  };
  // Moves the parts `first` and, unless it is null, `second`.
  const auto move = [&](Value Complex::* first, Value Complex::* second) {
    for (const Round& round : from) {
      for (const Element& element : round.elements) {
        builder.Store(kernel.precision, address(element), element.exists,
                      element.value.*first,
                      second != nullptr ? element.value.*second : kNoValue);
      }
    }
    builder.Barrier();
    for (Round& round : to) {
      for (Element& element : round.elements) {
        const auto [one, other] = builder.Load(
            builder.real(), kernel.precision, second != nullptr ? 2 : 1,
            address(element), element.exists);
        element.value.*first = one;
        if (second != nullptr) element.value.*second = other;
      }
    }
  };
  if (step > 0 && !layout.in_place) builder.Barrier();
  if (kernel.split_exchange) {
    move(&Complex::real, nullptr);
    builder.Barrier();
    move(&Complex::imaginary, nullptr);
  } else {
    move(&Complex::real, &Complex::imaginary);
  }
}

}  // namespace morpho::codegen
