// A plan with every decision made: passes, their buffers and their kernels.

module;

#include <array>
#include <cstdint>
#include <vector>

export module morpho.assign.plan;

import morpho.plan;

export namespace morpho::assign {

// How work memory is traded for speed.
enum class Strategy {
  // The least work memory, then the fastest.
  kMinBuffer,
  // The fastest with at most one temporary, which holds only some of the batch
  // where that costs little. It is at most 512 MiB if that takes at most a
  // quarter longer.
  kBalance,
  // The fastest, whatever the memory.
  kMaxFusion,
};

// The caller's two arrays, and the temporaries in the work buffer. In
// place, the first two are one memory under two layouts.
enum class Buffer { kInput, kOutput, kFirstTemporary, kSecondTemporary };

// Temporaries start at multiples of this within the work buffer.
inline constexpr int64_t kTemporaryAlignment = 256;

struct PlannedPass {
  plan::Route route;
  plan::PerSide<Buffer> buffers;
  plan::Shape shape;
  plan::Kernel kernel;
};

// Successive passes that take the data a slab at a time. A slice is what their
// routes call a batch item: one of the problem's, or a plane or a strip of one.
struct Sweep {
  int first_pass = 0;
  int pass_count = 1;
  int64_t slices = 1;
  // The slices of a slab.
  int64_t slab = 1;
  plan::Launching launching = plan::Launching::kSeparate;
  // Unless the passes are separate, a slab is one slice, and each pass follows
  // the one before it by this many. A pipeline's launch advances them as far.
  int64_t lag = 0;
  // Slab s uses slot s % `ring` of each temporary, and slots are this far
  // apart.
  int64_t ring = 1;
  std::array<int64_t, 2> slot_bytes = {0, 0};
  bool takes_strips = false;
  // The dimension that its planes or its strips divide.
  int dimension = 0;

  // Whether its passes are one kernel.
  bool joint() const { return launching != plan::Launching::kSeparate; }
  // A joint kernel has a round of workgroups for each slice, and more while its
  // last passes catch up.
  int64_t rounds() const {
    return joint() ? slices + (pass_count - 1) * lag : 1;
  }
  int64_t rounds_of_launch() const {
    return launching == plan::Launching::kPipeline ? lag : rounds();
  }
  // How often each kernel does what its counts say, with a last slab that is
  // short as a fraction.
  double repeats() const {
    return joint() ? 1
                   : static_cast<double>(slices) / static_cast<double>(slab);
  }
};

// The sweeps run in order. The work buffer holds the two temporaries, and then
// a relay's counters.
struct Plan {
  plan::Problem problem;
  plan::Node tree;
  std::vector<PlannedPass> passes;
  std::vector<Sweep> sweeps;
  std::array<int64_t, 2> temporary_bytes = {0, 0};
  int64_t counter_bytes = 0;
  // As the cost model predicts.
  double cycles = 0;

  int64_t work_bytes() const {
    return temporary_bytes[0] + temporary_bytes[1] + counter_bytes;
  }
};

// Whether `buffer` is part of the work buffer.
constexpr bool IsTemporary(Buffer buffer) {
  return buffer == Buffer::kFirstTemporary ||
         buffer == Buffer::kSecondTemporary;
}

}  // namespace morpho::assign
