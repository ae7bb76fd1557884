// Carries the messages of a batch between devices and a transport.

module;

#include <cstddef>
#include <cstdint>
#include <span>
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
// memory, which is kept for the next batch.
class Staging {
 public:
  explicit Staging(Transport* transport) : transport_(transport) {}

  // Takes on the messages of a batch, which no other process sees yet. The
  // devices must be idle.
  absl::Status Collect(std::span<const DeviceMessage> sends,
                       std::span<const DeviceMessage> receives);

  // Exchanges them, together with all other processes.
  absl::Status Deliver();

 private:
  absl::Status Reserve(Device& device, int64_t bytes);

  Transport* transport_;
  // The sends and then the receives: on their devices, and as the transport
  // gets them.
  std::vector<DeviceMessage> all_;
  std::vector<Message> staged_;
  size_t send_count_ = 0;
  Memory pinned_;
  int64_t pinned_bytes_ = 0;
};

}  // namespace morpho::runtime
