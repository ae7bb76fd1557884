// The cost model: how long a launch takes, from what its workgroups do.

module;

#include <cstdint>

export module morpho.plan.cost;

import morpho.plan.problem;
import morpho.plan.target;
import morpho.plan.tree.route;

export namespace morpho::plan {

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
};

// The registers that a thread is known to need in its fullest step.
struct Pressure {
  // For its elements, for indices and partial sums, and for factors that it
  // keeps from step to step.
  int64_t data = 0;
  int64_t extra = 0;
  int64_t kept = 0;
};

// What one thread runs.
struct Instructions {
  double floats = 0;
  double table_reads = 0;
  double others = 0;

  double all() const { return floats + table_reads + others; }
};

// One launch. All but `groups` is for a single workgroup, and counts of
// instructions are summed over its lanes, idle ones included.
struct Counts {
  Scalar precision = Scalar::kSingle;
  double groups = 1;
  // As in the Route.
  Caching caching = {};
  bool overwrites = false;
  bool looks_ahead = false;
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
  // Of the busiest thread.
  Instructions serial;

  bool relayed() const { return caching.launching == Launching::kRelay; }
  // Whether it shares its kernel with other passes.
  bool joint() const { return caching.launching != Launching::kSeparate; }
};

// The barriers within one exchange. One in halves writes, reads, writes and
// reads.
constexpr int BarriersOfExchange(bool split) { return split ? 3 : 1; }

// The registers that one complex element takes.
constexpr int Words(Scalar precision) { return Bytes(precision) / 2; }

// Whether `target` does arithmetic in `precision` two numbers at a time.
inline bool Packs(Scalar precision, const Target& target) {
  return target.packs_singles && precision == Scalar::kSingle;
}

// The registers that a compiler will need for such a thread.
int RegistersFor(Scalar precision, const Pressure& pressure,
                 const Target& target);

// The workgroups that a unit runs at once; 0 if one does not fit.
int Occupancy(const Counts& counts, const Target& target);

// The predicted clock cycles; infinite if a workgroup does not fit.
double Cycles(const Counts& counts, const Target& target);

// Whether the compiler might need scratch memory for a workgroup that fits.
// That is slow, and the first kernel to use it makes the driver allocate, so
// such a kernel is chosen only if there is no other.
bool MaySpill(const Counts& counts, const Target& target);

// The most complex elements that a workgroup can hold.
int64_t TileCapacity(Scalar precision, const Target& target);

}  // namespace morpho::plan
