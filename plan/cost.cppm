// The cost model: how long a launch takes, from what its workgroups do.

module;

#include <cstdint>

export module morpho.plan.cost;

import morpho.plan.factoring;
import morpho.plan.problem;
import morpho.plan.target;

export namespace morpho::plan {

// The span that one wave's request to the cache can cover.
inline constexpr int kSegmentBytes = 128;

// What one workgroup does on one side of global memory.
struct Transfer {
  double useful_bytes = 0;
  // Distinct cache lines, and distinct segments, over the whole workgroup.
  double lines = 0;
  double segments = 0;
  // The same, but counted anew for every instruction of every wave.
  double line_requests = 0;
  double segment_requests = 0;
};

// One launch. All but `groups` is for a single workgroup, and counts of
// instructions are summed over its lanes, idle ones included.
struct Work {
  Scalar precision = Scalar::kSingle;
  double groups = 1;
  int threads = 1;
  // For a thread.
  int registers = 0;
  int64_t lds_bytes = 0;
  int barriers = 0;
  Transfer load;
  Transfer store;
  double float_operations = 0;
  double other_operations = 0;
  // Bytes to and from LDS, and from tables.
  double exchanged_bytes = 0;
  double table_bytes = 0;
  // The instructions of the busiest thread.
  double serial_operations = 0;
};

// The registers of a thread that holds `elements` complex numbers.
int RegistersFor(Scalar precision, int64_t elements);

// The workgroups that a unit runs at once; 0 if one does not fit.
int ResidentGroups(const Work& work, const Target& target);

// The predicted clock cycles; infinite if a workgroup does not fit.
double Cycles(const Work& work, const Target& target);

// The most complex elements that a workgroup can hold.
int64_t TileCapacity(Scalar precision, const Target& target);

// A pass of which only the size is known.
struct Sketch {
  Scalar precision = Scalar::kSingle;
  // Over the whole batch, and in one line.
  double elements = 1;
  int64_t line_elements = 1;
  Effort effort;
  // On each side, whether a line is contiguous; if not, neighbouring lines are.
  bool rows_in = false;
  bool rows_out = false;
};

// Cycles(), were the pass shaped well.
double Cycles(const Sketch& sketch, const Target& target);

}  // namespace morpho::plan
