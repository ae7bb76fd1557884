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

absl::Status Courier::Reserve(Device& device, int64_t bytes) {
  if (bytes <= pinned_bytes_) return absl::OkStatus();
  pinned_ = nullptr;
  pinned_bytes_ = 0;
  MORPHO_ASSIGN_OR_RETURN(pinned_, device.AllocatePinned(bytes));
  pinned_bytes_ = bytes;
  return absl::OkStatus();
}

absl::Status Courier::Collect(std::span<const DeviceParcel> sends,
                              std::span<const DeviceParcel> receives) {
  send_count_ = sends.size();
  all_.assign(sends.begin(), sends.end());
  all_.insert(all_.end(), receives.begin(), receives.end());
  parcels_.clear();
  int64_t bytes = 0;
  for (const DeviceParcel& each : all_) {
    parcels_.push_back(each.parcel);
    bytes += each.parcel.bytes;
  }
  if (all_.empty() || transport_->TakesMemoryOf(all_[0].device->kind()))
    return absl::OkStatus();
  MORPHO_RETURN_IF_ERROR(Reserve(*all_[0].device, bytes));
  std::byte* next = pinned_.get();
  for (Parcel& parcel : parcels_)
    parcel.data = std::exchange(next, next + parcel.bytes);
  for (size_t index = 0; index < send_count_; ++index)
    MORPHO_RETURN_IF_ERROR(all_[index].device->Download(
        parcels_[index].data, all_[index].parcel.data, parcels_[index].bytes));
  return absl::OkStatus();
}

absl::Status Courier::Deliver() {
  MORPHO_RETURN_IF_ERROR(
      transport_->Exchange(std::span(parcels_).first(send_count_),
                           std::span(parcels_).subspan(send_count_)));
  for (size_t index = send_count_; index < all_.size(); ++index) {
    const auto& [device, parcel] = all_[index];
    if (parcel.data != parcels_[index].data)
      MORPHO_RETURN_IF_ERROR(
          device->Upload(parcel.data, parcels_[index].data, parcel.bytes));
  }
  return absl::OkStatus();
}

}  // namespace morpho::runtime
