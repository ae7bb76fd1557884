module;

#include <cstdint>
#include <utility>
#include <vector>

module morpho.codegen.generate.exchange;

import morpho.codegen.generate.butterfly;
import morpho.codegen.ir;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.index;
import morpho.plan.kernel;

namespace morpho::codegen {
namespace {

// The slot of `cell` in its row of banks after the swizzle, in bytes, and where
// that row begins.
std::pair<Value, Index> Swizzled(Tile& tile, const plan::ExchangeLayout& layout,
                                 const Index& cell) {
  Indexer& indexer = tile.indexer();
  const int bytes = tile.kernel().cell_bytes();
  const auto [row, slot] = indexer.Divide(cell, layout.slots);
  const Index key = indexer.Remainder(
      indexer.Divide(row, layout.period / layout.slots).first, layout.slots);
  return {tile.builder().Xor(indexer.Compute(slot * bytes),
                             indexer.Compute(key * bytes)),
          row * layout.slots * bytes};
}

Index ByteOf(Tile& tile, const plan::ExchangeLayout& layout,
             const Element& element) {
  Indexer& indexer = tile.indexer();
  Builder& builder = tile.builder();
  const int bytes = tile.kernel().cell_bytes();
  const Index cell = element.at[layout.cell];
  if (layout.period == 0) return cell * bytes;
  const int64_t row_bytes = layout.slots * bytes;
  if (!indexer.AddsWithoutCarry(cell)) {
    const auto [slot, row] = Swizzled(tile, layout, cell);
    return row + indexer.Unknown(slot, row_bytes - bytes);
  }
  // The swizzle is then linear, so a thread works it out once, and each element
  // takes one exclusive or with a constant.
  const int64_t fixed = cell.constant();
  const auto [slot, row] = Swizzled(tile, layout, cell - fixed);
  const Value own = builder.Add(indexer.Compute(row), slot);
  const int64_t flips = (fixed ^ fixed / layout.period) % layout.slots * bytes;
  return indexer.Unknown(
             builder.Xor(own, builder.Integer(Type::kUint32, flips)),
             indexer.RangeOf(row).most + row_bytes - bytes) +
         fixed / layout.slots * row_bytes;
}

}  // namespace

void Exchange(Tile& tile, int step, const std::vector<Round>& from,
              std::vector<Round>& to) {
  Builder& builder = tile.builder();
  const plan::Kernel& kernel = tile.kernel();
  const plan::ExchangeLayout& layout = kernel.lds.exchanges[step];
  const auto address = [&](const Element& element) {
    return tile.indexer().AddressOf(kLds, ByteOf(tile, layout, element));
  };
  // Moves the parts `first` and, unless it is null, `second`.
  const auto move = [&](Value Complex::* first, Value Complex::* second) {
    for (const Round& round : from) {
      for (const Element& element : round.elements) {
        builder.Store(kernel.precision, address(element),
                      builder.And(round.active, element.exists),
                      element.value.*first,
                      second != nullptr ? element.value.*second : kNoValue);
      }
    }
    builder.Barrier();
    for (Round& round : to) {
      for (Element& element : round.elements) {
        const auto [one, other] = builder.Load(
            builder.real(), kernel.precision, second != nullptr ? 2 : 1,
            address(element), element.exists, round.active);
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
