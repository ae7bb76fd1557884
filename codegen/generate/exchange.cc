module;

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

module morpho.codegen.generate.exchange;

import morpho.codegen.generate.butterfly;
import morpho.codegen.ir;

namespace morpho::codegen {
namespace {

int ElementBytes(const plan::Kernel& kernel) {
  return 2 * plan::Bytes(kernel.precision);
}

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

Exchanger::Exchanger(Tile& tile, const plan::Target& target)
    : tile_(tile),
      side_bytes_(plan::SideElements(tile.kernel()) *
                  ElementBytes(tile.kernel())) {
  const plan::Kernel& kernel = tile.kernel();
  const int element_bytes = ElementBytes(kernel);
  const int64_t room =
      (kernel.lds_limit - side_bytes_) / element_bytes * element_bytes;
  layouts_ =
      plan::LayOutExchanges(kernel, room / plan::CellBytes(kernel), target);
  for (const plan::ExchangeLayout& layout : layouts_) {
    side_offset_ = std::max(
        side_offset_,
        plan::RoundUp(layout.cells * plan::CellBytes(kernel), element_bytes));
  }
}

void Exchanger::Exchange(int step, const std::vector<Round>& from,
                         std::vector<Round>& to) {
  Builder& builder = tile_.builder();
  const plan::Kernel& kernel = tile_.kernel();
  const plan::ExchangeLayout& layout = layouts_[step];
  const auto address = [&](const Element& element) {
    return tile_.indexer().AddressOf(
        kLds, CellOf(tile_, layout, element) * plan::CellBytes(kernel));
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

Address Exchanger::SideAddress(const Index& index) {
  return tile_.indexer().AddressOf(
      kLds, index * ElementBytes(tile_.kernel()) + side_offset_);
}

}  // namespace morpho::codegen
