module;

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

module morpho.plan.cost;

import morpho.plan.integers;

namespace morpho::plan {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int kMaxResidentGroups = 32;
// Larger register arrays compile slowly and leave too few waves to a unit.
constexpr int kMaxDataRegisters = 128;

constexpr double kLaunchCycles = 3500;
constexpr double kMemoryLatencyCycles = 1500;
constexpr double kBarrierCycles = 60;
constexpr double kSegmentOverheadBytes = 6;
constexpr double kLineRequestShare = 0.45;
constexpr double kWastedByteShare = 0.5;

int Words(Scalar precision) { return Bytes(precision) / 2; }

// Close to the largest of its terms, and above it when two of them are alike.
double SoftMaximum(double a, double b, double c, double d) {
  const auto fourth = [](double x) { return x * x * x * x; };
  return std::sqrt(std::sqrt(fourth(a) + fourth(b) + fourth(c) + fourth(d)));
}

double MemoryBytes(const Transfer& transfer, const Target& target) {
  const double wasted =
      transfer.lines * target.line_bytes - transfer.useful_bytes;
  return std::max(
      transfer.useful_bytes + kWastedByteShare * wasted +
          kSegmentOverheadBytes * transfer.segments,
      kLineRequestShare * transfer.line_requests * target.line_bytes);
}

}  // namespace

int RegistersFor(Scalar precision, int64_t elements) {
  const int64_t data = elements * Words(precision);
  if (data > kMaxDataRegisters) return std::numeric_limits<int16_t>::max();
  // Twiddles, addresses and a butterfly's temporaries come on top.
  return static_cast<int>(
      RoundUp(data + data / 8 + 20 + 4 * Words(precision), 8));
}

int ResidentGroups(const Work& work, const Target& target) {
  if (work.threads > target.max_threads ||
      work.registers > target.thread_registers ||
      work.lds_bytes > target.group_lds_bytes) {
    return 0;
  }
  // A unit's registers are divided among four SIMDs, which take whole waves.
  const int waves = static_cast<int>(DivideUp(work.threads, target.wave_size));
  const int wave_slots = std::min(
      target.unit_threads / target.wave_size,
      target.unit_registers / (4 * target.wave_size * work.registers) * 4);
  return static_cast<int>(std::min<int64_t>(
      {kMaxResidentGroups, wave_slots / waves,
       target.unit_lds_bytes / std::max<int64_t>(work.lds_bytes, 1)}));
}

double Cycles(const Work& work, const Target& target) {
  const int resident = ResidentGroups(work, target);
  if (resident == 0) return kInfinity;
  const double memory =
      (MemoryBytes(work.load, target) + MemoryBytes(work.store, target)) /
      target.memory_bytes_per_cycle;
  const double float_rate = work.precision == Scalar::kDouble
                                ? target.double_operations_per_cycle
                                : target.single_operations_per_cycle;
  const double arithmetic =
      work.float_operations / float_rate +
      work.other_operations / target.single_operations_per_cycle;
  const double local =
      (work.exchanged_bytes + work.table_bytes) / (4.0 * target.banks) +
      2 * (work.load.segment_requests + work.store.segment_requests);
  const double alone = kMemoryLatencyCycles + kBarrierCycles * work.barriers +
                       std::max(arithmetic, 2 * work.serial_operations) +
                       0.5 * local + 0.3 * memory;
  const double each = SoftMaximum(memory, arithmetic, local, alone / resident);
  return kLaunchCycles + alone +
         each * std::max(0.0, work.groups / target.units - 0.5);
}

int64_t TileCapacity(Scalar precision, const Target& target) {
  // Half of a unit's registers, and real and imaginary parts through LDS in
  // turn, with room for padding.
  const int64_t in_lds = target.group_lds_bytes / Bytes(precision);
  return std::min<int64_t>(
      in_lds - in_lds / 16,
      std::min(target.unit_registers, 64 << 10) * 5 / 8 / Words(precision));
}

double Cycles(const Sketch& sketch, const Target& target) {
  const int element_bytes = 2 * Bytes(sketch.precision);
  const int64_t footprint = sketch.effort.footprint;
  const int64_t capacity = TileCapacity(sketch.precision, target);
  const bool rows = sketch.rows_in && sketch.rows_out;
  // Enough lines for a workgroup of a few waves.
  const int64_t least_lines =
      std::max<int64_t>(1, std::min<int64_t>(512, capacity / 2) / footprint);
  const int64_t most_lines =
      std::max<int64_t>(4 * least_lines, rows ? 1 : 256 / element_bytes);
  double best = kInfinity;
  for (int64_t lines = least_lines;
       lines <= most_lines && lines * footprint <= capacity; lines *= 2) {
    const int64_t tile = lines * footprint;
    const auto elements = static_cast<double>(lines * sketch.line_elements);
    const auto transfer = [&](bool contiguous) {
      const double bytes = elements * element_bytes;
      const double run =
          contiguous ? bytes : static_cast<double>(lines * element_bytes);
      const double touched = bytes / std::min<double>(run, target.line_bytes);
      const double segments = bytes / std::min<double>(run, kSegmentBytes);
      return Transfer{bytes, touched, segments, touched, segments};
    };
    const int64_t held =
        std::max<int64_t>(32 / Words(sketch.precision), DivideUp(tile, 512));
    const int threads =
        static_cast<int>(RoundUp(DivideUp(tile, held), target.wave_size));
    const bool split = tile * element_bytes * 17 / 16 > target.group_lds_bytes;
    const double operations = elements * sketch.effort.operations;
    const Work work = {
        .precision = sketch.precision,
        .groups = sketch.elements / elements,
        .threads = threads,
        .registers = RegistersFor(sketch.precision, held),
        .lds_bytes = tile * element_bytes / (split ? 2 : 1),
        .barriers = (sketch.effort.steps - 1) * (split ? 3 : 1),
        .load = transfer(sketch.rows_in),
        .store = transfer(sketch.rows_out),
        .float_operations = 0.8 * operations,
        .other_operations = 0.2 * operations,
        .exchanged_bytes = 2 * elements * element_bytes *
                           std::max(0.0, sketch.effort.exchanges - 1),
        .serial_operations = operations / threads};
    best = std::min(best, Cycles(work, target));
  }
  return best;
}

}  // namespace morpho::plan
