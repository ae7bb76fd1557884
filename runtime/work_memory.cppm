// The work memory of executions that bring none. It is ordinary device memory,
// because hipMallocAsync is reported to corrupt data, and gives its memory back
// at each wait.

module;

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"

export module morpho.runtime.work_memory;

import morpho.runtime.device;

export namespace morpho::runtime {

// A device keeps at most this much for its streams, but always one block,
// however large. A plan that has had to keep more for destroyed graphs refuses
// further captures.
inline constexpr int64_t kMaxWorkBytes = int64_t{1} << 30;
inline constexpr int kMaxWorkBlocks = 32;

// One plan's share in the blocks of a device. They are freed when no plan that
// has borrowed is left to need them. It is thread-safe.
class WorkMemory {
 public:
  WorkMemory(Device& device, int64_t bytes);
  ~WorkMemory();

  // Memory for the work that is enqueued on `stream` while its owner lives,
  // which must not outlive this object. During a capture it is the graph's own,
  // for as long as this object lives.
  absl::StatusOr<Memory> Borrow(Stream stream);

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace morpho::runtime
