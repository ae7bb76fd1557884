module;

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <limits>

module morpho.plan.cost;

import morpho.plan.integers;

namespace morpho::plan {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// A unit's registers are divided among its SIMDs, which take whole waves.
constexpr int kSimds = 4;
constexpr int kMaxOccupancy = 32;
// Larger register arrays compile slowly and leave too few waves to a unit.
constexpr int kMaxDataRegisters = 128;

// Scratch memory is slow, and the first kernel to use it makes the driver
// allocate.
constexpr double kScratchPenalty = 4;

// Close to the largest of `terms`, and above it when two of them are alike.
double SoftMaximum(std::initializer_list<double> terms) {
  double sum = 0;
  for (const double term : terms) sum += term * term * term * term;
  return std::sqrt(std::sqrt(sum));
}

int WavesOf(const Counts& counts, const Target& target) {
  return static_cast<int>(DivideUp(counts.threads, target.wave_size));
}

// The registers of a thread, if `resident` workgroups share a unit.
double RegistersAllowed(const Counts& counts, int resident,
                        const Target& target) {
  const int64_t lanes = kSimds * target.wave_size *
                        DivideUp(resident * WavesOf(counts, target), kSimds);
  return static_cast<double>(std::min<int64_t>(
      target.thread_registers, target.unit_registers / lanes / 8 * 8));
}

// The cycles for which one workgroup keeps its unit's share of each resource.
double MemoryCycles(const Counts& counts, const Target& target,
                    const Weights& weights) {
  const double miss = weights.miss + weights.capacity_miss *
                                         counts.cache_share *
                                         counts.cache_share;
  const bool leaves_temporary = counts.cache_share > 0 && !counts.overwrites;
  const Transfer& load = counts.transfers.input;
  const Transfer& store = counts.transfers.output;
  const double read = weights.useful * load.useful_bytes +
                      weights.segment * load.segments +
                      weights.page * load.pages;
  const double gaps =
      std::max(0.0, store.sectors * kSectorBytes - store.useful_bytes);
  const double written =
      weights.useful * store.useful_bytes + weights.page * store.pages +
      (counts.overwrites ? weights.warm_gap : weights.cold_gap) * gaps;
  return (read * (load.cached
                      ? miss + (leaves_temporary ? weights.write_back : 0)
                      : 1) +
          written * (store.cached ? miss : 1)) /
         target.memory_bytes_per_cycle;
}

double CacheCycles(const Counts& counts, int resident, const Target& target,
                   const Weights& weights) {
  const double registers = RegistersAllowed(counts, resident, target);
  const Pressure& pressure = counts.pressure;
  const double spilled =
      std::max(0.0, weights.register_demand *
                            static_cast<double>(pressure.data + pressure.extra +
                                                pressure.kept) +
                        4 * Words(counts.precision) - registers);
  const int64_t spare_lds =
      target.unit_lds_bytes -
      resident * (counts.lds_bytes + target.reserved_lds_bytes);
  const auto first_cache = static_cast<double>(
      target.first_cache_bytes + (target.spare_lds_caches ? spare_lds : 0));
  const double queued =
      (weights.store_request * counts.transfers.output.requests +
       weights.spill * spilled * counts.threads) /
          target.cache_bytes_per_cycle +
      (weights.request_queue * counts.transfers.input.requests +
       weights.table_miss * counts.table_bytes) /
          first_cache +
      (counts.relayed ? weights.ticket : 0);
  // Whatever else it does, the cache moves whole lines.
  return std::max(queued, (counts.transfers.input.cache_lines +
                           counts.transfers.output.cache_lines) *
                              target.cache_line_bytes /
                              target.cache_bytes_per_cycle);
}

double ArithmeticCycles(const Counts& counts, const Target& target,
                        const Weights& weights) {
  const double float_cycles =
      counts.precision == Scalar::kDouble
          ? weights.double_operation / target.double_operations_per_cycle
          : weights.single_operation / target.single_operations_per_cycle;
  return float_cycles * counts.float_operations +
         weights.other_operation * counts.other_operations /
             target.single_operations_per_cycle +
         weights.code * counts.serial_operations * counts.serial_operations;
}

double LocalCycles(const Counts& counts, const Target& target,
                   const Weights& weights) {
  return (weights.exchange * counts.exchanged_bytes +
          weights.table * counts.table_bytes) /
         (4.0 * target.banks);
}

}  // namespace

// Fitted on an H100. No AMD GPU has been timed.
constexpr Weights kFittedWeights = {.useful = 0.884,
                                    .segment = 19.2,
                                    .page = 23,
                                    .cold_gap = 3.05,
                                    .warm_gap = 0.602,
                                    .miss = 0.000288,
                                    .capacity_miss = 1.71,
                                    .write_back = 0.533,
                                    .store_request = 96.1,
                                    .request_queue = 157000,
                                    .table_miss = 2300,
                                    .register_demand = 1.48,
                                    .spill = 5.88,
                                    .single_operation = 1.06,
                                    .double_operation = 1.11,
                                    .other_operation = 1.11,
                                    .code = 7.95e-05,
                                    .exchange = 0.819,
                                    .table = 1.86,
                                    .launch = 4980,
                                    .ticket = 288,
                                    .latency = 2100,
                                    .ticket_latency = 1500,
                                    .barrier = 1.64,
                                    .serial = 0.863,
                                    .exposed_memory = 0.261,
                                    .exposed_arithmetic = 0.646,
                                    .exposed_local = 0.64,
                                    .register_drag = 0.000185};

int RegistersFor(Scalar precision, const Pressure& pressure) {
  const int64_t data = pressure.data;
  if (data > kMaxDataRegisters) return std::numeric_limits<int16_t>::max();
  // Twiddles and addresses come on top. With just this many, a kernel may spill
  // a few.
  return static_cast<int>(RoundUp(data + data / 8 + pressure.extra / 2 +
                                      pressure.kept + 18 + 4 * Words(precision),
                                  8));
}

int Occupancy(const Counts& counts, const Target& target) {
  if (counts.threads > target.max_threads ||
      counts.registers > target.thread_registers ||
      counts.lds_bytes > target.group_lds_bytes) {
    return 0;
  }
  const int waves = WavesOf(counts, target);
  const int wave_slots =
      std::min(target.unit_threads / target.wave_size,
               target.unit_registers /
                   (kSimds * target.wave_size * counts.registers) * kSimds);
  return static_cast<int>(std::min<int64_t>(
      {kMaxOccupancy, wave_slots / waves,
       target.unit_lds_bytes /
           std::max<int64_t>(counts.lds_bytes + target.reserved_lds_bytes,
                             1)}));
}

double Cycles(const Counts& counts, const Target& target,
              const Weights& weights) {
  const int resident = Occupancy(counts, target);
  if (resident == 0) return kInfinity;
  const double memory = MemoryCycles(counts, target, weights);
  const double cache = CacheCycles(counts, resident, target, weights);
  const double arithmetic = ArithmeticCycles(counts, target, weights);
  const double local = LocalCycles(counts, target, weights);
  const double life =
      weights.latency + (counts.relayed ? weights.ticket_latency : 0) +
      weights.barrier * counts.barriers +
      weights.serial * counts.serial_operations +
      weights.exposed_memory * memory +
      weights.exposed_arithmetic * arithmetic + weights.exposed_local * local;
  const double each =
      SoftMaximum({memory, cache, arithmetic, local, life / resident}) *
      (1 + weights.register_drag * static_cast<double>(counts.pressure.data));
  // The passes of a relay, two or more, share their launch.
  const double cycles = (weights.launch + life) / (counts.relayed ? 2 : 1) +
                        each * counts.groups / target.units;
  const double surplus =
      (target.register_margin - 1) *
      static_cast<double>(counts.registers + counts.pressure.extra);
  const bool may_spill =
      counts.registers + surplus > RegistersAllowed(counts, 1, target);
  return may_spill ? kScratchPenalty * cycles : cycles;
}

int64_t TileCapacity(Scalar precision, const Target& target) {
  // Five eighths of at most 64 Ki registers, and real and imaginary parts
  // through LDS in turn.
  return std::min<int64_t>(
      target.group_lds_bytes / Bytes(precision),
      std::min(target.unit_registers, 64 << 10) * 5 / 8 / Words(precision));
}

}  // namespace morpho::plan
