#include "morpho/devices.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

import morpho.runtime;

namespace morpho {
namespace {

constexpr size_t kMaxBytes = size_t{1} << 56;

absl::StatusOr<runtime::Device*> Open(int device) {
  return runtime::DefaultDevice(
      device == kCurrentDevice ? std::nullopt : std::optional(device));
}

absl::Status Transfer(decltype(&runtime::Device::Upload) copy, void* to,
                      const void* from, size_t bytes, int device) {
  if (bytes == 0) return absl::OkStatus();
  if (to == nullptr || from == nullptr)
    return Invalid("a pointer of the copy is null");
  if (bytes > kMaxBytes) return Invalid("no memory has ", bytes, " bytes");
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * opened, Open(device));
  MORPHO_RETURN_IF_ERROR(opened->Synchronize(nullptr));
  return (opened->*copy)(to, from, static_cast<int64_t>(bytes));
}

absl::StatusOr<std::shared_ptr<void>> Allocate(
    decltype(&runtime::Device::Allocate) allocate, size_t bytes, int device) {
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * opened, Open(device));
  if (bytes == 0) return std::shared_ptr<void>();
  if (bytes > kMaxBytes)
    return absl::ResourceExhaustedError(
        absl::StrCat("no memory has ", bytes, " bytes"));
  MORPHO_ASSIGN_OR_RETURN(runtime::Memory memory,
                          (opened->*allocate)(static_cast<int64_t>(bytes)));
  return std::shared_ptr<void>(std::move(memory));
}

}  // namespace

absl::StatusOr<int> DeviceCount() {
  MORPHO_ASSIGN_OR_RETURN(const runtime::Device* device, Open(kCurrentDevice));
  return device->sibling_count();
}

absl::StatusOr<int> CurrentDevice() {
  MORPHO_ASSIGN_OR_RETURN(const runtime::Device* device, Open(kCurrentDevice));
  return device->ordinal();
}

absl::StatusOr<std::shared_ptr<void>> AllocateMemory(size_t bytes, int device) {
  return Allocate(&runtime::Device::Allocate, bytes, device);
}

absl::StatusOr<std::shared_ptr<void>> AllocatePinnedMemory(size_t bytes) {
  return Allocate(&runtime::Device::AllocatePinned, bytes, kCurrentDevice);
}

bool IsDeviceMemory(const void* pointer) {
  const absl::StatusOr<runtime::Device*> device = Open(kCurrentDevice);
  return device.ok() && (*device)->IsDeviceMemory(pointer);
}

absl::Status CopyToDevice(void* to, const void* from, size_t bytes,
                          int device) {
  return Transfer(&runtime::Device::Upload, to, from, bytes, device);
}

absl::Status CopyToHost(void* to, const void* from, size_t bytes, int device) {
  return Transfer(&runtime::Device::Download, to, from, bytes, device);
}

absl::Status Synchronize(void* stream, int device) {
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * opened, Open(device));
  return opened->Synchronize(stream);
}

}  // namespace morpho
