// Proves a plan sound from the accesses that its kernels really make. It
// knows nothing of how the plan was found.

module;

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"

export module morpho.test.replay;

import morpho.runtime.sim.interpreter;

export namespace morpho::test {

// What a transform may do with a byte.
enum class Right : uint8_t { kNone, kRead, kReadAndWrite };

// Watches one execution, all of whose buffers lie in one arena. It is sound if
// - each access is allowed by the rights of its bytes;
// - no workgroup touches what another of the same pass writes, so that they can
//   run in any order;
// - the first pass reads only what nothing has overwritten, and each other only
//   what the pass before it wrote.
class Replay {
 public:
  // If `same_slabs`, all passes divide the data alike, and each may read only
  // its own slab's results.
  void Begin(const std::byte* arena, std::vector<Right> rights,
             bool same_slabs);
  void Observe(const runtime::Access& access);

  // The first breach.
  absl::Status status() const { return status_; }

 private:
  // For each two bytes, the last pass and workgroup to read and to write them.
  struct Use {
    int pass = -1;
    int64_t slice = 0;
    int64_t group = 0;
  };
  struct Cell {
    Use read;
    Use written;
  };

  const char* Check(bool writes, Use use, size_t byte);

  const std::byte* arena_ = nullptr;
  std::vector<Right> rights_;
  std::vector<Cell> cells_;
  bool same_slabs_ = true;
  absl::Status status_;
};

}  // namespace morpho::test
