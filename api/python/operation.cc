module;

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.api.python.operation;

import morpho.api.python.captured;
import morpho.base.runs;
import morpho.runtime.gpu.rocm;

namespace morpho::python {

absl::StatusOr<runtime::Memory> Upload(runtime::Device& device,
                                       const Array& array,
                                       std::byte*& pointer) {
  const Runs runs(array.shape, array.strides, array.type.bytes());
  MORPHO_ASSIGN_OR_RETURN(runtime::Memory memory,
                          device.Allocate(runs.bytes()));
  MORPHO_RETURN_IF_ERROR(device.Upload(
      memory.get(), runs.Readable(pointer + runs.begin()).get(), runs.bytes()));
  pointer = memory.get() - runs.begin();
  return memory;
}

absl::StatusOr<runtime::Device*> DeviceFor(const Place& place) {
  if (place.kind == "hip") MORPHO_RETURN_IF_ERROR(runtime::CheckOneHip());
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
  if (device.is_simulated()) return operation.enqueue(pointers);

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
