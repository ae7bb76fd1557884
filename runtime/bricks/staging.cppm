// Carries the messages of an exchange between devices and a transport.

module;

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"

export module morpho.runtime.bricks.staging;

import morpho.runtime;
import morpho.runtime.bricks.transport;

export namespace morpho::runtime {

// A message in the memory of `device`.
struct DeviceMessage {
  Device* device = nullptr;
  Message message;
};

// Where the transport cannot take a device's memory, messages go through pinned
// memory, which is kept for the next execution. After an error they still all
// travel, as other processes wait for them.
class Staging {
 public:
  explicit Staging(Transport* transport) : transport_(transport) {}

  // Makes ready for exchanges of up to so many `bytes`, sent and received, from
  // devices like `device`.
  absl::Status Reserve(Device& device, int64_t bytes);

  // Begins messages. The devices must be done with their memory.
  absl::Status Post(std::span<const DeviceMessage> sends,
                    std::span<const DeviceMessage> receives);

  // Returns when all have gone, and come to their devices.
  absl::Status Finish();

 private:
  // `message` as the transport gets it.
  Message Staged(Message message);

  Transport* transport_;
  bool stages_ = false;
  Memory pinned_;
  int64_t pinned_bytes_ = 0;
  int64_t used_bytes_ = 0;
  // What is yet to be uploaded, and from where.
  std::vector<std::pair<DeviceMessage, const std::byte*>> arriving_;
};

}  // namespace morpho::runtime
