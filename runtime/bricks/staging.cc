module;

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "base/status_macros.h"

module morpho.runtime.bricks.staging;

namespace morpho::runtime {

absl::Status Staging::Reserve(Device& device, int64_t bytes) {
  stages_ = !transport_->TakesMemoryOf(device.kind());
  if (!stages_ || bytes <= pinned_bytes_) return absl::OkStatus();
  MORPHO_ASSIGN_OR_RETURN(pinned_, device.AllocatePinned(bytes));
  pinned_bytes_ = bytes;
  return absl::OkStatus();
}

Message Staging::Staged(Message message) {
  if (stages_)
    message.data =
        pinned_.get() + std::exchange(used_bytes_, used_bytes_ + message.bytes);
  return message;
}

absl::Status Staging::Post(std::span<const DeviceMessage> sends,
                           std::span<const DeviceMessage> receives) {
  absl::Status status;
  std::vector<Message> going;
  for (const auto& [device, message] : sends) {
    going.push_back(Staged(message));
    if (stages_)
      status.Update(
          device->Download(going.back().data, message.data, message.bytes));
  }
  std::vector<Message> coming;
  for (const DeviceMessage& each : receives) {
    coming.push_back(Staged(each.message));
    if (stages_) arriving_.emplace_back(each, coming.back().data);
  }
  status.Update(transport_->Post(going, coming));
  return status;
}

absl::Status Staging::Finish() {
  absl::Status status = transport_->Finish();
  for (const auto& [each, staged] : std::exchange(arriving_, {})) {
    if (status.ok())
      status =
          each.device->Upload(each.message.data, staged, each.message.bytes);
  }
  used_bytes_ = 0;
  return status;
}

}  // namespace morpho::runtime
