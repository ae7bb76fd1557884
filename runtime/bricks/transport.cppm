// What a transform across processes needs of MPI.

module;

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.bricks.transport;

export namespace morpho::runtime {

// Contiguous bytes that go to or come from the process `rank`.
struct Message {
  int rank = 0;
  std::byte* data = nullptr;
  int64_t bytes = 0;
};

// A group of processes. All of them make the same calls in the same order.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int rank_count() const = 0;

  // Whether messages may be in the memory of a device of this `kind`.
  virtual bool TakesMemoryOf(std::string_view kind) const = 0;

  // What each process gave, by rank.
  virtual absl::StatusOr<std::vector<std::string>> Gather(
      std::string_view own) = 0;

  // Begins to send and to receive. Messages between two processes match in
  // order. This and the next need not be called by all, or as often.
  virtual absl::Status Post(std::span<const Message> sends,
                            std::span<const Message> receives) = 0;
  // Lets what is posted travel on, which may happen only within a call.
  virtual absl::Status Advance() = 0;

  // Returns when all that is posted has gone and come.
  virtual absl::Status Finish() = 0;

  // OK if every process gave OK. Otherwise this one's error, or the first of
  // another's.
  absl::Status Agree(const absl::Status& own);
};

}  // namespace morpho::runtime
