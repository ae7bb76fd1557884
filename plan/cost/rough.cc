module;

#include <algorithm>
#include <cmath>
#include <cstdint>

module morpho.plan.cost.rough;

import morpho.plan.cost;
import morpho.plan.integers;

namespace morpho::plan {
namespace {

// Per element and step: the twiddle and its powers, and the exchange.
constexpr double kStepOperations = 11;
// Per element: chirps or permutations, and the product with the spectrum.
constexpr double kConvolutionOperations = 14;
// The share of all instructions that is floating point in a typical kernel.
constexpr double kFloatShare = 0.8;
// What shaping tends to choose: a tile of a few waves at least, and up to four
// times that; columns a few cache lines wide; and a thread with this much data,
// unless that would take too many threads.
constexpr int64_t kLeastTileElements = 512;
constexpr int64_t kTileGrowth = 4;
constexpr int64_t kColumnBytes = 256;
constexpr int64_t kDataRegisters = 32;
constexpr int64_t kMostThreads = 512;

}  // namespace

double ButterflyOperations(int64_t radix) {
  double operations = 0;
  for (int64_t prime = 2; radix > 1; ++prime) {
    for (int power = 0; radix % prime == 0; ++power) {
      radix /= prime;
      // An odd prime pairs up its inputs and then takes real dot products. A
      // repeated one needs twiddles, which for 2 are free up to radix 4 and
      // then mostly so.
      const auto size = static_cast<double>(prime);
      operations +=
          prime == 2 ? 2 + (power > 1 ? 0.5 : 0)
                     : (size - 1) * (size + 3) / size + (power > 0 ? 1.5 : 0);
    }
  }
  return operations;
}

RoughCounts RoughCountsOf(const Factoring& factoring) {
  RoughCounts counts;
  double growth = 1;
  for (const Factor& factor : factoring) {
    counts.footprint *= factor.size;
    if (factor.method == Method::kButterfly) {
      counts.steps += 1;
      counts.exchanges += 1;
      counts.operations += ButterflyOperations(factor.size) + kStepOperations;
      continue;
    }
    const double padding = static_cast<double>(Product(factor.radices)) /
                           static_cast<double>(factor.size);
    growth = std::max(growth, padding);
    // Rader's permutations take a step each to keep them out of global memory.
    const int steps = 2 * static_cast<int>(factor.radices.size()) +
                      (factor.method == Method::kRader ? 1 : -1);
    double operations = kConvolutionOperations + steps * kStepOperations;
    for (const int64_t radix : factor.radices) {
      operations += 2 * ButterflyOperations(radix);
    }
    counts.steps += steps;
    counts.exchanges += padding * steps;
    counts.operations += padding * operations;
  }
  counts.footprint =
      static_cast<int64_t>(growth * static_cast<double>(counts.footprint));
  return counts;
}

double Cycles(const RoughPass& rough, const Target& target) {
  const int element_bytes = 2 * Bytes(rough.precision);
  const int64_t footprint = rough.counts.footprint;
  const int64_t capacity = TileCapacity(rough.precision, target);
  const bool rows = rough.rows.input && rough.rows.output;
  // Enough lines for a workgroup of a few waves.
  const int64_t least_lines = std::max<int64_t>(
      1, std::min(kLeastTileElements, capacity / 2) / footprint);
  const int64_t most_lines = std::max<int64_t>(
      kTileGrowth * least_lines, rows ? 1 : kColumnBytes / element_bytes);
  double best = INFINITY;
  for (int64_t lines = least_lines;
       lines <= most_lines && lines * footprint <= capacity; lines *= 2) {
    const int64_t tile = lines * footprint;
    const auto elements = static_cast<double>(lines * rough.line_elements);
    const auto transfer = [&](bool contiguous) {
      const double bytes = elements * element_bytes;
      const double run =
          contiguous ? bytes : static_cast<double>(lines * element_bytes);
      const auto count = [&](double granule) {
        return bytes / std::min(run, granule);
      };
      return Transfer{.useful_bytes = bytes,
                      .sectors = count(target.sector_bytes),
                      .cache_lines = count(target.cache_line_bytes),
                      .segments = count(target.segment_bytes),
                      .requests = count(target.segment_bytes)};
    };
    const int64_t held = std::max<int64_t>(
        kDataRegisters / Words(rough.precision), DivideUp(tile, kMostThreads));
    const int threads =
        static_cast<int>(RoundUp(DivideUp(tile, held), target.wave_size));
    const bool split = tile * element_bytes > target.group_lds_bytes;
    const double operations = elements * rough.counts.operations;
    const Counts counts = {
        .precision = rough.precision,
        .groups = rough.elements / elements,
        .threads = threads,
        .pressure = {held * Words(rough.precision)},
        .registers = RegistersFor(rough.precision,
                                  {held * Words(rough.precision)}, target),
        .lds_bytes = tile * element_bytes / (split ? 2 : 1),
        .barriers = (rough.counts.steps - 1) * BarriersOfExchange(split),
        .transfers = {transfer(rough.rows.input), transfer(rough.rows.output)},
        .float_operations = kFloatShare * operations,
        .other_operations = (1 - kFloatShare) * operations,
        .exchanged_bytes = 2 * elements * element_bytes *
                           std::max(0.0, rough.counts.exchanges - 1),
        .serial = {.others = operations / threads}};
    if (!MaySpill(counts, target))
      best = std::min(best, Cycles(counts, target));
  }
  return best;
}

}  // namespace morpho::plan
