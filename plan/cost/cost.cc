module;

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>

module morpho.plan.cost;

import morpho.plan.integers;

namespace morpho::plan {
namespace {

// Larger register arrays compile slowly and leave too few waves to a unit.
constexpr int kMaxDataRegisters = 128;

// Besides its data, a thread needs registers for addresses and for the complex
// numbers that are in flight; twiddles add a share of the data. With just this
// many, a kernel may spill a few.
constexpr int kAddressRegisters = 18;
constexpr int kElementsInFlight = 4;
constexpr int kDataPerTwiddleRegister = 8;
// A tile may fill this share of a unit's registers. Where a unit has more than
// kMostTileRegisters, a workgroup's threads cannot use the rest.
constexpr double kTileRegisterShare = 0.625;
constexpr int kMostTileRegisters = 64 << 10;

// Close to the largest of `terms`, and above it when two of them are alike.
double SoftMaximum(std::initializer_list<double> terms) {
  double sum = 0;
  for (const double term : terms) sum += term * term * term * term;
  return std::sqrt(std::sqrt(sum));
}

int WavesOf(const Counts& counts, const Target& target) {
  return static_cast<int>(DivideUp(counts.threads, target.wave_size));
}

// The registers of a thread, if `occupancy` workgroups share a unit.
double RegistersAllowed(const Counts& counts, int occupancy,
                        const Target& target) {
  const int64_t lanes = target.simds * target.wave_size *
                        SimdWaves(counts.threads, occupancy, target);
  return static_cast<double>(
      std::min<int64_t>(target.thread_registers, target.unit_registers / lanes /
                                                     target.register_granule *
                                                     target.register_granule));
}

// The cycles for which one workgroup keeps its unit's share of each resource.
double MemoryCycles(const Counts& counts, const Target& target) {
  const Weights& weights = target.weights;
  const double miss =
      weights.miss +
      (counts.relayed() ? weights.relay_miss : weights.slab_miss) *
          counts.caching.share * counts.caching.share;
  const bool leaves_temporary = counts.caching.share > 0 && !counts.overwrites;
  const Transfer& load = counts.transfers.input;
  const Transfer& store = counts.transfers.output;
  const double read = weights.useful * load.useful_bytes +
                      weights.segment * load.segments +
                      weights.page * load.pages;
  const double gaps =
      std::max(0.0, store.sectors * target.sector_bytes - store.useful_bytes);
  const double written =
      weights.useful * store.useful_bytes + weights.page * store.pages +
      (counts.overwrites ? weights.warm_gap : weights.cold_gap) * gaps;
  return (read * (counts.caching.cached.input
                      ? miss + (leaves_temporary ? weights.write_back : 0)
                      : 1) +
          written * (counts.caching.cached.output ? miss : 1)) /
         target.memory_bytes_per_cycle;
}

double CacheCycles(const Counts& counts, int occupancy, const Target& target) {
  const Weights& weights = target.weights;
  const double registers = RegistersAllowed(counts, occupancy, target);
  const Pressure& pressure = counts.pressure;
  const double spilled = std::max(
      0.0, weights.register_demand *
                   static_cast<double>(pressure.data + pressure.extra +
                                       pressure.kept) +
               kElementsInFlight * Words(counts.precision) - registers);
  const int64_t spare_lds =
      target.unit_lds_bytes -
      occupancy * (counts.lds_bytes + target.reserved_lds_bytes);
  const auto first_cache = static_cast<double>(
      target.first_cache_bytes + (target.spare_lds_caches ? spare_lds : 0));
  const double queued =
      (weights.store_request * counts.transfers.output.requests +
       weights.spill * spilled * counts.threads) /
          target.cache_bytes_per_cycle +
      (weights.request_queue * counts.transfers.input.requests +
       weights.table_miss * counts.table_bytes) /
          first_cache +
      (counts.relayed() ? weights.ticket : 0);
  // Whatever else it does, the cache moves whole lines.
  return std::max(queued, (counts.transfers.input.cache_lines +
                           counts.transfers.output.cache_lines) *
                              target.cache_line_bytes /
                              target.cache_bytes_per_cycle);
}

double ArithmeticCycles(const Counts& counts, const Target& target) {
  const Weights& weights = target.weights;
  const double float_cycles =
      counts.precision == Scalar::kDouble
          ? weights.double_operation / target.double_operations_per_cycle
          : weights.single_operation / target.single_operations_per_cycle *
                (target.packs_singles ? weights.packed : 1);
  return float_cycles * counts.float_operations +
         weights.other_operation * counts.other_operations /
             target.single_operations_per_cycle +
         weights.code * counts.serial.all() * counts.serial.all();
}

double LocalCycles(const Counts& counts, const Target& target) {
  const Weights& weights = target.weights;
  return (weights.exchange * counts.exchanged_bytes +
          weights.table * counts.table_bytes) /
         target.bank_row_bytes();
}

}  // namespace

int RegistersFor(Scalar precision, const Pressure& pressure,
                 const Target& target) {
  const int64_t data = pressure.data;
  if (data > kMaxDataRegisters) return target.thread_registers + 1;
  // About half of the extra ones are live at the same time as all of the data.
  return static_cast<int>(RoundUp(data + data / kDataPerTwiddleRegister +
                                      pressure.extra / 2 + pressure.kept +
                                      kAddressRegisters +
                                      kElementsInFlight * Words(precision),
                                  target.register_granule));
}

int Occupancy(const Counts& counts, const Target& target) {
  if (counts.threads > target.max_threads ||
      counts.registers > target.thread_registers ||
      counts.lds_bytes > target.group_lds_bytes) {
    return 0;
  }
  const int waves = WavesOf(counts, target);
  const int wave_slots = std::min(
      target.unit_threads / target.wave_size,
      target.unit_registers /
          (target.simds * target.wave_size * counts.registers) * target.simds);
  return static_cast<int>(std::min<int64_t>(
      {target.max_occupancy, wave_slots / waves,
       target.unit_lds_bytes /
           std::max<int64_t>(counts.lds_bytes + target.reserved_lds_bytes,
                             1)}));
}

double Cycles(const Counts& counts, const Target& target) {
  const Weights& weights = target.weights;
  const int occupancy = Occupancy(counts, target);
  if (occupancy == 0) return INFINITY;
  const double memory = MemoryCycles(counts, target);
  const double cache = CacheCycles(counts, occupancy, target);
  const double arithmetic = ArithmeticCycles(counts, target);
  const double local = LocalCycles(counts, target);
  const double life =
      (weights.latency + weights.exposed_memory * memory) *
          (counts.looks_ahead ? weights.lookahead : 1) +
      (counts.relayed() ? weights.ticket_latency : 0) +
      weights.barrier * counts.barriers + weights.serial * counts.serial.all() +
      weights.exposed_arithmetic * arithmetic + weights.exposed_local * local;
  const double each =
      SoftMaximum({memory, cache, arithmetic, local, life / occupancy}) *
      (1 + weights.register_drag * static_cast<double>(counts.pressure.data) +
       weights.few_waves / SimdWaves(counts.threads, occupancy, target));
  return (weights.launch + life) * counts.caching.launches +
         each * counts.groups / target.units;
}

bool MaySpill(const Counts& counts, const Target& target) {
  const double surplus =
      (target.register_margin - 1) *
      static_cast<double>(counts.registers + counts.pressure.extra);
  return counts.registers + surplus > RegistersAllowed(counts, 1, target);
}

int64_t TileCapacity(Scalar precision, const Target& target) {
  // Real and imaginary parts can go through LDS in turn.
  return std::min<int64_t>(
      target.group_lds_bytes / Bytes(precision),
      static_cast<int64_t>(kTileRegisterShare * std::min(target.unit_registers,
                                                         kMostTileRegisters)) /
          Words(precision));
}

}  // namespace morpho::plan
