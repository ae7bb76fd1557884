module;

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "base/status_macros.h"

module morpho.runtime.bricks.staging;

namespace morpho::runtime {

absl::Status Staging::Reserve(Device& device, int64_t bytes) {
  if (bytes <= pinned_bytes_) return absl::OkStatus();
  pinned_ = nullptr;
  pinned_bytes_ = 0;
  MORPHO_ASSIGN_OR_RETURN(pinned_, device.AllocatePinned(bytes));
  pinned_bytes_ = bytes;
  return absl::OkStatus();
}

absl::Status Staging::Collect(std::span<const DeviceMessage> sends,
                              std::span<const DeviceMessage> receives) {
  send_count_ = sends.size();
  all_.assign(sends.begin(), sends.end());
  all_.insert(all_.end(), receives.begin(), receives.end());
  staged_.clear();
  int64_t bytes = 0;
  for (const DeviceMessage& each : all_) {
    staged_.push_back(each.message);
    bytes += each.message.bytes;
  }
  if (all_.empty() || transport_->TakesMemoryOf(all_[0].device->kind()))
    return absl::OkStatus();
  MORPHO_RETURN_IF_ERROR(Reserve(*all_[0].device, bytes));
  std::byte* next = pinned_.get();
  for (Message& message : staged_)
    message.data = std::exchange(next, next + message.bytes);
  for (size_t index = 0; index < send_count_; ++index)
    MORPHO_RETURN_IF_ERROR(all_[index].device->Download(
        staged_[index].data, all_[index].message.data, staged_[index].bytes));
  return absl::OkStatus();
}

absl::Status Staging::Deliver() {
  MORPHO_RETURN_IF_ERROR(
      transport_->Exchange(std::span(staged_).first(send_count_),
                           std::span(staged_).subspan(send_count_)));
  for (size_t index = send_count_; index < all_.size(); ++index) {
    const auto& [device, message] = all_[index];
    if (message.data != staged_[index].data)
      MORPHO_RETURN_IF_ERROR(
          device->Upload(message.data, staged_[index].data, message.bytes));
  }
  return absl::OkStatus();
}

}  // namespace morpho::runtime
