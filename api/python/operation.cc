module;

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.api.python.operation;

namespace morpho::python {

absl::Status KeepIfCaptured(runtime::Device& device, runtime::Stream stream,
                            std::shared_ptr<const void> owner) {
  // The default stream is never captured.
  if (stream == nullptr) return absl::OkStatus();
  MORPHO_ASSIGN_OR_RETURN(const auto capture, device.CaptureOf(stream));
  if (!capture) return absl::OkStatus();
  static std::mutex mutex;
  static absl::NoDestructor<std::set<std::shared_ptr<const void>>> kept;
  const std::scoped_lock lock(mutex);
  kept->insert(std::move(owner));
  return absl::OkStatus();
}

absl::StatusOr<runtime::Memory> Upload(runtime::Device& device,
                                       const Array& array,
                                       std::byte*& pointer) {
  const auto [begin, end] = SpanOf(array);
  MORPHO_ASSIGN_OR_RETURN(runtime::Memory memory, device.Allocate(end - begin));
  MORPHO_RETURN_IF_ERROR(
      device.Upload(memory.get(), pointer + begin, end - begin));
  pointer = memory.get() - begin;
  return memory;
}

absl::StatusOr<runtime::Device*> DeviceFor(const Place& place) {
  if (!place.kind.empty())
    return runtime::OpenDevice(place.kind, place.ordinal);
  absl::StatusOr<runtime::Device*> device = runtime::DefaultDevice();
  const bool named =
      !absl::NullSafeStringView(std::getenv(runtime::kDeviceVariable)).empty();
  return absl::IsUnavailable(device.status()) && !named
             ? runtime::OpenDevice("sim")
             : device;
}

absl::Status Enqueue(const Operation& operation, const Pointers& pointers) {
  MORPHO_RETURN_IF_ERROR(KeepIfCaptured(*operation.device, pointers.stream,
                                        operation.shared_from_this()));
  return operation.enqueue(pointers);
}

absl::Status RunOnHost(const Operation& operation, Pointers pointers) {
  runtime::Device& device = *operation.device;
  runtime::Memory work;
  if (operation.work_bytes > 0) {
    MORPHO_ASSIGN_OR_RETURN(work, device.Allocate(operation.work_bytes));
  }
  pointers.work = work.get();
  if (device.kind() == "sim") return operation.enqueue(pointers);

  MORPHO_ASSIGN_OR_RETURN(const runtime::Memory input,
                          Upload(device, operation.input, pointers.input));
  runtime::Memory filter;
  if (operation.filter) {
    MORPHO_ASSIGN_OR_RETURN(filter,
                            Upload(device, *operation.filter, pointers.filter));
  }
  const int64_t bytes = SpanOf(operation.output).end;
  MORPHO_ASSIGN_OR_RETURN(const runtime::Memory output, device.Allocate(bytes));
  std::byte* const result = std::exchange(pointers.output, output.get());
  MORPHO_RETURN_IF_ERROR(operation.enqueue(pointers));
  MORPHO_RETURN_IF_ERROR(device.Synchronize(nullptr));
  return device.Download(result, output.get(), bytes);
}

}  // namespace morpho::python
