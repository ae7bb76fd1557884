module;

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.api.python.operation;

import morpho.api.cpp.shared_plans;
import morpho.api.python.captured;
import morpho.base.runs;
import morpho.runtime.gpu.rocm;
import morpho.runtime.host_copies;

namespace morpho::python {

namespace {

// Copies `array` to the device, and makes `pointer` point there.
absl::StatusOr<runtime::Memory> Upload(runtime::Device& device,
                                       const Array& array,
                                       const void*& pointer) {
  const Runs runs(array.shape, array.strides, array.type.bytes());
  MORPHO_ASSIGN_OR_RETURN(runtime::Memory memory,
                          device.Allocate(runs.bytes()));
  MORPHO_RETURN_IF_ERROR(runtime::UploadPageable(
      device, memory.get(),
      runs.Readable(static_cast<const std::byte*>(pointer) + runs.begin())
          .get(),
      runs.bytes()));
  pointer = memory.get() - runs.begin();
  return memory;
}

}  // namespace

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

absl::Status Operation::Take(
    absl::StatusOr<std::shared_ptr<const runtime::Executable>> made) {
  MORPHO_ASSIGN_OR_RETURN(executable, std::move(made));
  effect = Effect::kRuns;
  fixed.work_bytes = executable->work_bytes();
  return executable->Prepare();
}

absl::Status Enqueue(const Operation& operation,
                     runtime::Arguments& arguments) {
  MORPHO_RETURN_IF_ERROR(KeepIfCaptured(operation.executable->device(),
                                        arguments.stream,
                                        operation.shared_from_this()));
  arguments.input.back() =
      static_cast<const std::byte*>(arguments.input.back()) + operation.skipped;
  return api::Execute("morpho_fft", *operation.executable, arguments);
}

absl::Status RunOnHost(const Operation& operation,
                       runtime::Arguments& arguments) {
  runtime::Device& device = operation.executable->device();
  std::vector<runtime::Memory> memory;
  if (arguments.work_bytes > 0) {
    MORPHO_ASSIGN_OR_RETURN(memory.emplace_back(),
                            device.Allocate(arguments.work_bytes));
    arguments.work = memory.back().get();
  }
  if (device.is_simulated()) return Enqueue(operation, arguments);

  for (size_t index = 0; index < operation.inputs.size(); ++index) {
    if (operation.inputs[index].empty() || arguments.input[index] == nullptr)
      continue;
    MORPHO_ASSIGN_OR_RETURN(
        memory.emplace_back(),
        Upload(device, operation.inputs[index], arguments.input[index]));
  }
  const auto results = arguments.output;
  const auto bytes = [&](size_t index) {
    return SpanOf(operation.outputs[index]).end;
  };
  for (size_t index = 0; index < results.size(); ++index) {
    if (bytes(index) == 0) continue;
    MORPHO_ASSIGN_OR_RETURN(memory.emplace_back(),
                            device.Allocate(bytes(index)));
    arguments.output[index] = memory.back().get();
  }
  MORPHO_RETURN_IF_ERROR(Enqueue(operation, arguments));
  MORPHO_RETURN_IF_ERROR(device.Synchronize(nullptr));
  for (size_t index = 0; index < results.size(); ++index) {
    if (bytes(index) > 0)
      MORPHO_RETURN_IF_ERROR(runtime::DownloadPageable(
          device, results[index], arguments.output[index], bytes(index)));
  }
  return absl::OkStatus();
}

}  // namespace morpho::python
