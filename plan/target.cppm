// What the planner knows about a GPU.

module;

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.plan.target;

export import morpho.plan.weights;

export namespace morpho::plan {

// A GPU as plain numbers. The planner reads these and never the name. A "unit"
// is what runs a workgroup: an AMD compute unit or an NVIDIA multiprocessor.
struct Target {
  // The architecture, as the compiler spells it.
  std::string name;
  // As in "CDNA3", for people to read.
  std::string family;

  int wave_size = 64;
  int max_threads = 1024;
  // One launch has at most this many workgroups, and this many threads in all.
  int64_t max_launch_groups = (int64_t{1} << 31) - 1;
  int64_t max_launch_threads = (int64_t{1} << 32) - 1;

  int group_lds_bytes = 64 << 10;
  int unit_lds_bytes = 64 << 10;
  // What the system takes of a unit's LDS for each resident workgroup.
  int reserved_lds_bytes = 0;
  // LDS banks, each four bytes wide.
  int banks = 32;

  // Registers, of 32 bits, that a thread can address and that a unit has.
  int thread_registers = 256;
  int unit_registers = 64 << 10;
  // The most vector and accumulation registers that a function of another
  // module may use. 0 if a kernel cannot call one.
  int callee_registers = 0;
  int callee_accumulators = 0;
  // How many times the registers that a kernel needs its compiler may take.
  // AMD's spills rather than reorder a kernel that has many conditions.
  double register_margin = 1.6;
  // Whether a kernel that turns out to need scratch memory is replaced.
  bool shuns_scratch = true;
  // Whether a prime from 17 to 31 may be one butterfly, which takes the most
  // registers of any. Otherwise it is a convolution, as larger ones are.
  bool has_large_butterflies = true;
  // The most threads that are resident on a unit.
  int unit_threads = 2048;
  // A unit's registers are divided among its SIMDs, which take whole waves, and
  // a thread gets a multiple of `register_granule`.
  int simds = 4;
  int register_granule = 8;
  // The most workgroups that are resident on a unit.
  int max_occupancy = 32;
  int units = 64;
  // The dies that share the last-level cache. A partition has half of them or
  // fewer.
  int dies = 1;

  // A unit's own cache, and whether the LDS that is not in use adds to it.
  int first_cache_bytes = 32 << 10;
  bool spare_lds_caches = false;

  // The least that an access moves to or from the last-level cache.
  int cache_line_bytes = 64;
  // The least that memory writes without reading first, the span that one
  // wave's request to the cache can cover, and the span of an address
  // translation.
  int sector_bytes = 32;
  int segment_bytes = 128;
  int page_bytes = 2 << 20;
  int64_t cache_bytes = 8 << 20;
  // Whether workgroups of one launch may wait for each other, and hand on data
  // through that cache.
  bool relays = false;
  // How far ahead of its own tile a workgroup prefetches the input into that
  // cache; 0 if there is no instruction for it.
  int64_t lookahead_bytes = 0;

  // Peak rates of one unit, per clock cycle.
  double memory_bytes_per_cycle = 8;
  double cache_bytes_per_cycle = 16;
  double single_operations_per_cycle = 64;
  double double_operations_per_cycle = 32;
  // Whether one instruction can do two operations in single precision.
  bool packs_singles = false;
  // Whether memory takes an access of 16 bytes that is aligned to less, so that
  // any array can have them.
  bool widens = true;
  Weights weights = kAmdWeights;
  // The file that the rates and the weights are from; empty if they are built
  // in.
  std::string profile = {};

  // The bytes of LDS that one cycle serves.
  int bank_row_bytes() const { return 4 * banks; }

  bool operator==(const Target&) const = default;
};

// What a profile has of `target`, by name: three rates, and the weights. The
// rate of single precision only says how long a cycle is.
std::vector<std::pair<std::string_view, double*>> CalibratedNumbers(
    Target& target);

// Every chip whose numbers are built in, as its largest card has them.
std::span<const Target> KnownTargets();

// The known target called `name`, which may have features as in
// "gfx90a:xnack-"; otherwise an error that lists the names.
absl::StatusOr<Target> FindTarget(std::string_view name);

// What holds for any chip of the family that `name` belongs to, known or not.
std::optional<Target> FamilyOf(std::string_view name);

// The waves on the fullest SIMD, if `occupancy` workgroups of `threads` share a
// unit.
int SimdWaves(int threads, int occupancy, const Target& target);

// `target` for kernels that call a function pointer: its workgroups are small
// enough to leave each thread the callee's registers.
Target ForCalls(Target target);

}  // namespace morpho::plan
