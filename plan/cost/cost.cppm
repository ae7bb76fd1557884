// The cost model: how long a launch takes, from what its workgroups do.

module;

#include <cstdint>

export module morpho.plan.cost;

import morpho.plan.problem;
import morpho.plan.target;

export namespace morpho::plan {

// The least that memory writes without reading first, the span that one wave's
// request to the cache can cover, and the span of an address translation.
inline constexpr int kSectorBytes = 32;
inline constexpr int kSegmentBytes = 128;
inline constexpr int kPageBytes = 2 << 20;

// What one workgroup does on one side of global memory.
struct Transfer {
  double useful_bytes = 0;
  // How many distinct ones of each the whole workgroup touches.
  double sectors = 0;
  double cache_lines = 0;
  double segments = 0;
  double pages = 0;
  // Segments, but counted anew for every instruction of every wave.
  double requests = 0;
  // Whether it stays in the last-level cache.
  bool cached = false;
};

// The registers that a thread is known to need in its fullest step.
struct Pressure {
  // For its elements, for indices and partial sums, and for factors that it
  // keeps from step to step.
  int64_t data = 0;
  int64_t extra = 0;
  int64_t kept = 0;
};

// One launch. All but `groups` is for a single workgroup, and counts of
// instructions are summed over its lanes, idle ones included.
struct Counts {
  Scalar precision = Scalar::kSingle;
  double groups = 1;
  bool relayed = false;
  // As in the Route.
  bool overwrites = false;
  double cache_share = 0;
  int threads = 1;
  // For a thread.
  Pressure pressure;
  int registers = 0;
  int64_t lds_bytes = 0;
  int barriers = 0;
  PerSide<Transfer> transfers;
  double float_operations = 0;
  double other_operations = 0;
  // Bytes to and from LDS, and from tables.
  double exchanged_bytes = 0;
  double table_bytes = 0;
  // The instructions of the busiest thread.
  double serial_operations = 0;
};

// The registers that one complex element takes.
constexpr int Words(Scalar precision) { return Bytes(precision) / 2; }

// The registers that a compiler will need for such a thread.
int RegistersFor(Scalar precision, const Pressure& pressure);

// The workgroups that a unit runs at once; 0 if one does not fit.
int Occupancy(const Counts& counts, const Target& target);

// What each thing that is counted costs, in units that the target's rates turn
// into cycles.
struct Weights {
  // Bytes of memory for each useful byte, each segment that is read and each
  // page; and for each byte of a sector that is left unwritten, where the
  // sector must be fetched and where it was just read.
  double useful, segment, page, cold_gap, warm_gap;
  // The share of cached traffic that reaches memory anyway, its growth with the
  // square of `cache_share`, and the share of a temporary that is written back.
  double miss, capacity_miss, write_back;
  // Bytes of last-level cache for each request that writes.
  double store_request;
  // Cycles for each request and each table byte, times the first cache's bytes.
  double request_queue, table_miss;
  // The registers that a compiler would like for each that is known, and the
  // bytes of last-level cache for each that it does not get.
  double register_demand, spill;
  // Issue slots for each operation, and fetch cycles for the square of the
  // code.
  double single_operation, double_operation, other_operation, code;
  // LDS cycles for each row of banks that is exchanged, or read from a table.
  double exchange, table;
  // Cycles: of a launch, of a unit for a relay's ticket, and of a workgroup's
  // life for its loads, its ticket, each barrier and each serial operation.
  double launch, ticket, latency, ticket_latency, barrier, serial;
  // The share of each resource's cycles that add to a workgroup's life.
  double exposed_memory, exposed_arithmetic, exposed_local;
  // What each register of a thread's data adds to the whole, as a share: it
  // leaves fewer waves to fill the gaps.
  double register_drag;
};

// The weights that bench/fit gives for timings from bench/calibrate.
extern const Weights kFittedWeights;

// The predicted clock cycles; infinite if a workgroup does not fit.
double Cycles(const Counts& counts, const Target& target,
              const Weights& weights = kFittedWeights);

// The most complex elements that a workgroup can hold.
int64_t TileCapacity(Scalar precision, const Target& target);

}  // namespace morpho::plan
