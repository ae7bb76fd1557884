// Something planned, from one or two arrays to another, on the device or the
// host.

module;

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.api.python.operation;

import morpho.api.python.arrays;
import morpho.runtime;

export namespace morpho::python {

// Where arrays are.
struct Place {
  // "hip" or "cuda"; empty for the host.
  std::string kind;
  int ordinal = 0;
};

// What computes for `place`. For the host it is the default device, or with no
// GPU the simulator.
absl::StatusOr<runtime::Device*> DeviceFor(const Place& place);

// The addresses of element zero of each array.
struct Pointers {
  std::byte* input = nullptr;
  std::byte* filter = nullptr;
  std::byte* output = nullptr;
  std::byte* work = nullptr;
  runtime::Stream stream = nullptr;
};

// It never changes, so any number of threads may run it.
struct Operation : std::enable_shared_from_this<Operation> {
  // What it does: run `enqueue`, or else leave one of these to the caller.
  enum class Effect { kRuns, kZeros, kIdentity };

  Array input = {};
  // Nothing unless it is a convolution.
  std::optional<Array> filter = {};
  Array output = {};
  Effect effect = Effect::kZeros;
  runtime::Device* device = nullptr;
  int64_t work_bytes = 0;
  std::function<absl::Status(const Pointers&)> enqueue = {};
  std::function<std::string()> describe = [] { return "nothing to compute\n"; };
};

// Copies `array` to the device, and makes `pointer` point there.
absl::StatusOr<runtime::Memory> Upload(runtime::Device& device,
                                       const Array& array, std::byte*& pointer);

// Enqueues `operation` on arrays of its device.
absl::Status Enqueue(const Operation& operation, const Pointers& pointers);

// Runs it on arrays of the host, whose output is packed, and waits.
absl::Status RunOnHost(const Operation& operation, Pointers pointers);

}  // namespace morpho::python
